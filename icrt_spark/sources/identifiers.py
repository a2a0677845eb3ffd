"""PMIDs, PMCIDs and DOIs, each brought to one spelling so that they meet."""

import html
import re
import unicodedata
from urllib.parse import unquote

_NCBI = r"(?:https?://)?(?:[a-z]+\.)*ncbi\.nlm\.nih\.gov/"
_PMID = re.compile(
    rf"(?:pmid\W*|pubmed\W*|{_NCBI}(?:pubmed/)?)?0*([1-9][0-9]{{0,8}})(?:\.0?|/(?:[?#].*)?)?", re.I
)
_PMCID = re.compile(
    rf"(?:pmcid\W*|{_NCBI}(?:pmc/)?articles/)?(?:pmc\W?)?0*([1-9][0-9]{{0,8}})(?:\.[0-9]*|/.*)?",
    re.I,
)
_DOI = re.compile(r"(?<![0-9])10\.[0-9]{4,9}(?:\.[0-9]{1,9}){0,4}/\S+")
_PLAIN_DOI = re.compile(r"10\.[0-9]{4,9}/[-./_0-9a-z]*[0-9a-z]")
# What a stray space leaves of a DOI: the part that all of a journal's articles share.
_JOURNAL_ONLY = re.compile(r"10\.[0-9]+/(?:s?[0-9]{4}-[0-9]{3}[0-9x]|j(?:ournal)?(?:\.[a-z]+)?)")
# Typesetters put their own dashes and invisible line-break hints into DOIs.
_TYPESET = str.maketrans("‐‑‒–—−", "------", "\u00ad\u200b\u2060\ufeff")
_OPENING = {")": "(", "]": "[", ">": "<", "}": "{"}
_LONGEST_DOI = 300


def pmid(value: str | int | None) -> str | None:
    """The bare number in `17785587`, `PMID: 17785587` or a PubMed URL."""
    text = str(value)
    if text.isdigit() and text.isascii() and text[0] != "0" and len(text) <= 9:
        return text
    match = _PMID.fullmatch(text.strip())
    return match[1] if match else None


def pmcid(value: str | int | None) -> str | None:
    """`PMC123` for `123`, `pmc123`, `PMC123.2` or a PMC URL."""
    match = _PMCID.fullmatch(str(value).strip())
    return f"PMC{match[1]}" if match else None


def doi(value: str | None) -> str | None:
    """The first DOI in a text or URL, in lower case, without the punctuation around it."""
    text = str(value).lower()
    found = text if _PLAIN_DOI.fullmatch(text) else _first_doi(text)
    return found if 0 < len(found) <= _LONGEST_DOI and not _JOURNAL_ONLY.fullmatch(found) else None


def _first_doi(text: str) -> str:
    match = _DOI.search(html.unescape(unquote(text)).lower().translate(_TYPESET))
    if not match or len(match[0]) > _LONGEST_DOI:
        return ""
    found = re.split(r"\?|#(?=\w)|&\w+=|[.,;]?(?:pmid|https?):", match[0])[0]
    while found[-1] in ".,;:'\"”’" or _closes_nothing(found):
        found = found[:-1]
    return found.rstrip("/") if found.partition("/")[2].strip("/") else ""


def _closes_nothing(text: str) -> bool:
    last = text[-1]
    return last in _OPENING and text.count(last) > text.count(_OPENING[last])


def public_id(typed: str) -> str | None:
    """The public id for a PMID, PMCID or DOI as a person types it, or None if it is none.

    A bare number is a PMID.
    """
    # East Asian keyboards type digits and letters at full width.
    typed = unicodedata.normalize("NFKC", str(typed))
    if found := pmid(typed):
        return f"pmid:{found}"
    if found := pmcid(typed):
        return f"pmcid:{found}"
    if found := doi(typed):
        return f"doi:{found}"
    return None
