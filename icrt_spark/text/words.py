"""Words, sentences and paragraphs as a reader counts them.

A word is a run of characters between spaces that holds a letter or a digit. In scripts written
without spaces, each letter is a word. A paragraph is a line.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_SPACE, _NEWLINE, _MARK, _LOWER, _LETTER, _UNSPACED, _STOP, _FULL_STOP, _CLOSER = range(9)

UNSPACED_SCRIPTS = (
    (0x0E00, 0x1000),  # Thai, Lao, Tibetan
    (0x1000, 0x10A0),  # Myanmar
    (0x1780, 0x1800),  # Khmer
    (0x3005, 0x3130),  # kana, bopomofo
    (0x3400, 0xA4D0),  # Han, Yi
    (0xF900, 0xFB00),  # compatibility Han
    (0xFF66, 0xFFA0),  # half-width kana
    (0x20000, 0x323B0),  # rare Han
)


def _character_kinds() -> NDArray[np.uint8]:
    characters = np.arange(UNSPACED_SCRIPTS[-1][1] + 1, dtype=np.uint32).view("U1")
    kinds = np.where(np.strings.isalnum(characters), _LETTER, _MARK).astype(np.uint8)
    kinds[np.strings.islower(characters)] = _LOWER
    for first, end in UNSPACED_SCRIPTS:
        script = kinds[first:end]
        script[script != _MARK] = _UNSPACED
    kinds[np.strings.isspace(characters)] = _SPACE
    for members, kind in (
        ("—", _SPACE),
        ("\n", _NEWLINE),
        (".!?؟।", _STOP),
        ("。！？", _FULL_STOP),
        ("\"')]’”»」』）", _CLOSER),
    ):
        kinds[[ord(member) for member in members]] = kind
    return kinds


_KINDS = _character_kinds()
# By byte; a newline, or part of a longer character, counts as a stop.
_PLAIN_KINDS = np.append(np.where(_KINDS[:128] == _NEWLINE, _STOP, _KINDS[:128]), [_STOP] * 128)
# Each packed into an integer, as `locate` packs the letters before a stop.
_ABBREVIATIONS = np.array(
    [
        int.from_bytes(word)
        for word in b"al approx ca cf Dr Eq Fig Figs Jr Mr Mrs Ms Mt No pp Prof ref St vs".split()
    ]
)


@njit(cache=True)
def locate(text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.int32]:
    """Place ascending byte `offsets` in UTF-8 `text`.

    Returns (len(offsets), 3): the words before each offset, and the numbers, from 0, of the
    sentence and the paragraph that it lies in. The space after a sentence still belongs to it.
    """
    places = np.empty((len(offsets), 3), np.int32)
    at = placed = words = sentence = paragraph = letters = packed = 0
    in_word = stopped = new_sentence = new_paragraph = False
    while placed < len(offsets):
        if not (stopped or new_sentence):
            end = min(offsets[placed], len(text))
            at, words, in_word, letters, packed = _plain_run(
                text, at, end, words, in_word, letters, packed
            )
        code, width = _decode(text, at) if at < len(text) else (32, 1)
        kind = _KINDS[min(code, len(_KINDS) - 1)]
        blank = kind <= _NEWLINE
        if new_sentence and not blank and (kind != _CLOSER or not stopped):
            sentence += new_paragraph or kind != _LOWER
            paragraph += new_paragraph
            new_sentence = new_paragraph = False
        while placed < len(offsets) and offsets[placed] <= at:
            places[placed, 0], places[placed, 1], places[placed, 2] = words, sentence, paragraph
            placed += 1
        at += width

        if kind == _LOWER or kind == _LETTER:  # noqa: SIM109
            words += not in_word
            in_word, stopped = True, False
            letters += 1
            packed = packed << 8 | code & 255
            continue
        if blank:
            new_paragraph |= kind == _NEWLINE and words > 0
            new_sentence |= stopped or new_paragraph
            in_word = stopped = False
        elif kind == _UNSPACED:
            words += 1
            in_word = stopped = False
        elif kind == _STOP:
            stopped = code != ord(".") or not _is_abbreviation(letters, packed)
        elif kind == _FULL_STOP:
            new_sentence = stopped = True
            in_word = False
        elif kind == _MARK:
            stopped = False
        # A quote or bracket lengthens the run, so that the s of "Smith's." is not an initial.
        letters, packed = 2 * (kind == _CLOSER), 0
    return places


@njit(cache=True)
def _plain_run(
    text: NDArray[np.uint8], at: int, end: int, words: int, in_word: bool, letters: int, packed: int
) -> tuple[int, int, bool, int, int]:
    """Most of a text is ASCII inside a sentence: count it with no branch to mispredict."""
    while at < end:
        byte = text[np.uint64(at)]
        kind = _PLAIN_KINDS[byte]
        if kind > _LETTER:
            break
        is_letter = kind >= _LOWER
        words += is_letter & (not in_word)
        in_word = is_letter | (in_word & (kind == _MARK))
        keep = -int(is_letter)
        at, letters, packed = at + 1, (letters + 1) & keep, (packed << 8 | byte) & keep
    return at, words, in_word, letters, packed


@njit(cache=True, inline="always")
def _decode(text: NDArray[np.uint8], at: int) -> tuple[int, int]:
    code = int(text[at]) & 0xFF
    if code < 0x80:
        return code, 1
    width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> width
    for following in range(at + 1, min(at + width, len(text))):
        code = code << 6 | text[following] & 0x3F
    return code, width


@njit(cache=True, inline="always")
def _is_abbreviation(letters: int, packed: int) -> bool:
    is_initial = letters == 1 and not ord("0") <= packed <= ord("9")
    return is_initial or packed in _ABBREVIATIONS
