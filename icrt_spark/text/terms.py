"""The one tokenizer: text to case-folded, stemmed terms, with scientific names kept whole."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer

from icrt_spark.errors import InputError
from icrt_spark.text.sheets import read_rows

Phrase = tuple[str, ...]
Spelled = tuple[str, str]
"""A term, and how the text wrote it."""
Synonyms = dict[str, list[tuple[Phrase, list[Spelled]]]]
"""By first term: each phrase, longest first, with what replaces it."""

_STOP_WORDS = frozenset(
    """a about above across after again against all along also although am among an and another any
    are as at be because been before being below between both but by can cannot could did do does
    doing done due during each either et etc few for from further had has have having he her here
    hers him his how however i if in into is it its itself just may me might more most much must my
    neither no nor not of off on once only onto or other our ours out over own per s same several
    shall she should since so some such than that the their theirs them themselves then there
    therefore these they this those though through throughout thus to too toward towards under
    until up upon us use used using versus very via vs was we were what when where whereas whether
    which while who whom whose why will with within without would yet you your""".split()  # noqa: SIM905
)
GREEK_NAMES = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξοπρστυφχψω"
}
_SUBUNIT = "alpha|beta|gamma|delta|epsilon|zeta|kappa|lambda"
_HYPHENS = "-‐‑‒–−"

# Words joined by hyphens, then perhaps a Greek letter ("TNF alpha") or an allele ("*57:01").
_COMPOUND = re.compile(
    rf"[^\W_]+(?:[{_HYPHENS}][^\W_]+)*"
    rf"(?:(?<=[A-Z0-9])(?: (?:{_SUBUNIT}|[α-λ])\b| ?[*∗] ?\d+(?::\d+)*[A-Za-z]?\b))?"
)
# For RE2. A text that lacks this has the terms of its words, each taken alone.
SPANS_A_SPACE = rf"[*∗＊﹡]| (?:{_SUBUNIT}|[\p{{Greek}}\x{{1d400}}-\x{{1d7cb}}])"
_BREAK = re.compile(f"([{_HYPHENS} ])")
_LONE_GREEK = re.compile("(?<![α-ω])[α-ω]{1,2}(?![α-ω])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SERIAL = re.compile(rf"[a-z]?\d{{1,4}}(?:{_SUBUNIT}|[a-z])?\d?")
_LETTER = re.compile(rf"[b-z]|(?:{_SUBUNIT}|k)[a-z]?\d*")
_LOCANT_OF = re.compile(r"[a-z]{2}(?:\d\w*)?")
_SYNONYM_HEADINGS = frozenset(
    {"synonym", "variant", "alias", "from", "term", "preferred", "preferred term", "name", "to"}
)


def terms(text: str, synonyms: Synonyms | None = None) -> list[str]:
    """The terms of `text` in order, repeats included."""
    return [term for term, _ in spellings(text, synonyms)]


def spellings(text: str, synonyms: Synonyms | None = None) -> list[Spelled]:
    """Each term of `text` in order, with its spelling there: `("il6", "IL-6")`."""
    compounds = _COMPOUND.findall(unicodedata.normalize("NFKC", text))
    found = list(chain.from_iterable(map(_compound_terms, compounds)))
    return _replaced(found, synonyms) if synonyms else found


def read_synonyms(uri: str) -> Synonyms:
    """Read two columns: a word or phrase, and the one that stands for it."""
    rows = [row for row in read_rows(uri) if not row[0].startswith("#")]
    if rows and all(cell.casefold() in _SYNONYM_HEADINGS for cell in rows[0]):
        del rows[0]
    preferred: dict[Phrase, str] = {}
    for row in rows:
        if len(row) != 2 or not row[0]:
            raise InputError(
                f"{uri}: the row {row} does not have two cells. "
                "Give a synonym and its preferred term on each row."
            )
        preferred.setdefault(tuple(terms(row[0])), row[1])
    synonyms: Synonyms = {}
    for phrase in sorted(filter(None, preferred), key=len, reverse=True):
        synonyms.setdefault(phrase[0], []).append((phrase, _final_form(phrase, preferred)))
    return synonyms


def _final_form(phrase: Phrase, preferred: dict[Phrase, str]) -> list[Spelled]:
    """Follow a -> b -> c to its end. All phrases of a circle get the same one of its names."""
    names = [preferred[phrase]]
    while (name := preferred.get(tuple(terms(names[-1])))) is not None:
        if name in names:
            return spellings(min(names[names.index(name) :]))
        names.append(name)
    return spellings(names[-1])


def _replaced(found: list[Spelled], synonyms: Synonyms) -> list[Spelled]:
    stems = tuple(term for term, _ in found)
    replaced: list[Spelled] = []
    at = 0
    while at < len(found):
        for phrase, replacement in synonyms.get(stems[at], ()):
            if stems[at : at + len(phrase)] == phrase:
                replaced += replacement
                at += len(phrase)
                break
        else:
            replaced.append(found[at])
            at += 1
    return replaced


@lru_cache(maxsize=1 << 18)
def _compound_terms(compound: str) -> tuple[Spelled, ...]:
    """Split at hyphens, except inside a name. An allele gives its gene as a term too."""
    name, _, allele = compound.replace("∗", "*").partition("*")
    first, *rest = _BREAK.split(name.strip())
    words = [(_folded(first), first)]
    for mark, spelling in zip(rest[::2], rest[1::2], strict=True):
        word = _folded(spelling)
        if _is_one_name(words[-1][0], word):
            words[-1] = (words[-1][0] + word, words[-1][1] + mark + spelling)
        else:
            words.append((word, spelling))
    if allele := allele.strip():
        gene, spelling = words[-1]
        words.append((f"{gene}*{allele.replace(':', '').casefold()}", f"{spelling}*{allele}"))
    # A stemmer is cheap to make, and one must not be shared between threads.
    stem = Stemmer.Stemmer("english", 0).stemWord
    return tuple(
        (stem(word) if word.isalpha() else word, spelling)
        for word, spelling in words
        if word and word not in _STOP_WORDS
    )


def _folded(word: str) -> str:
    word = word.casefold()
    if word.isascii():
        return word
    word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    return _LONE_GREEK.sub(lambda run: "".join(GREEK_NAMES.get(c, c) for c in run[0]), word)


def _is_one_name(left: str, right: str) -> bool:
    """IL-6, PD-L1, HLA-B, TNF-alpha and 5-FU are; dose-related and 1990-1995 are not."""
    if left in _STOP_WORDS or right in _STOP_WORDS:
        return False
    if left.isdigit():
        return len(left) == 1 and bool(_LOCANT_OF.fullmatch(right))
    if _SERIAL.fullmatch(right):
        return not left[-1:].isdigit()
    return (len(left) <= 4 or not left.isalpha()) and bool(_LETTER.fullmatch(right))
