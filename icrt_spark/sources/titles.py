"""The form in which two titles are compared."""

import re
import unicodedata

from icrt_spark.text.terms import GREEK_NAMES

_FOLDED = str.maketrans(GREEK_NAMES) | dict.fromkeys(range(0x300, 0x370))
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(256)))
_WORD = re.compile(r"[^\W_]+")

# A title made of these words alone names a kind of article, not one article.
_GENERIC = frozenset(
    """
    a about abstract abstracts acknowledgement acknowledgements acknowledgment addendum al an and
    announcement announcements annual anonymous article articles author authors available background
    board book books brief by case chapter chief clinical closure comment commentary comments
    communication concern concluding conclusion conclusions contents correction corrections
    correspondence corrigendum data discussion dissertation editor editorial editorials editors
    errata erratum et expression final for foreword from general guest highlights in index
    information introduction invited issue letter letters literature manuscript meeting methods news
    no not note notes notice obituary observations of on opinion oral overview personal perspective
    perspectives poster preface preparation presentations press proceedings publisher re rebuttal
    rejoinder remarks replies reply report reports research respond responds response results
    retracted retraction review reviewers reviews s shown special submitted summary supplemental
    supplementary the thesis this title to unknown unpublished untitled update views withdrawn
    """.split()  # noqa: SIM905
)


def title_key(title: str | None) -> str | None:
    """A title's words without case, accents or punctuation; None if it identifies nothing."""
    if not title:
        return None
    if title.isascii():
        words = title.encode().translate(_ASCII_WORDS).decode().split()
    else:
        words = _WORD.findall(unicodedata.normalize("NFKD", title).casefold().translate(_FOLDED))
    return None if _GENERIC.issuperset(words) else " ".join(words)
