import random

import numpy as np
import pytest

from icrt_spark.text.words import locate


def count_words(text):
    encoded = np.frombuffer(text.encode(), np.uint8)
    return int(locate(encoded, np.array([len(encoded)]))[0, 0])


def places(marked):
    pieces = [piece.encode() for piece in marked.split("^")]
    offsets = np.cumsum([len(piece) for piece in pieces[:-1]])
    return locate(np.frombuffer(b"".join(pieces), np.uint8), offsets).tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 0),
        ("well-known, isn't it – 3.5%", 4),
        ("one—two\u00a0three", 3),
        ("Юлиански календар", 2),
        ("東京は、日本 (Japan)", 6),
        ("한국어 문장", 2),
        ("\U00020000 \U0010ffff", 1),
    ],
)
def test_count_words(text, words):
    assert count_words(text) == words


def test_words_are_spaced_runs_with_a_letter_or_digit():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("aZ9é .,)\n\t-'", k=rng.randrange(40)))
        assert count_words(text) == sum(any(map(str.isalnum, run)) for run in text.split())


def test_sentences_and_paragraphs():
    assert places('\n^One "ends."^ ^Smith\'s. ^Three\n\n^four^') == [
        [0, 0, 0],
        [2, 0, 0],
        [2, 1, 0],
        [3, 2, 0],
        [4, 3, 1],
        [5, 3, 1],
    ]


def test_initials_and_abbreviations_end_no_sentence():
    assert places("J. Roe et al. Saw, e.g. Fig. 3 in spp. of ^it") == [[11, 0, 0]]


def test_ideographic_stop_needs_no_space():
    assert places("「猫だ。」^犬だ。") == [[2, 1, 0]]
