from random import Random

import pyarrow as pa
import pytest

from icrt_spark.sources.forms import STATED, Form, digest, write_forms
from icrt_spark.sources.identity import Work, hold_rounds, plan_rounds, to_works
from icrt_spark.sources.meetings import enrol, finish, hold_first, next_hashes
from icrt_spark.sources.titles import title_key

DOSING = "Velorafin dosing in carriers of a rare allele"
RASH = "Skin rash after nadrotinib among older outpatients"


def cite(**stated):
    return stated


def document(age="1", **stated):
    return stated | {"age": age}


def forms_of(statements):
    return [Form.stated(digest((n, stated)), **stated) for n, stated in enumerate(statements)]


def ids(*statements):
    """The work of each statement. Ids made from a title are numbered."""
    forms = forms_of(statements)
    list(hold_rounds(forms, plan_rounds()))
    found = [form.work_id() for form in forms]
    titles = list(dict.fromkeys(id_ for id_ in found if id_.startswith("title:")))
    return [f"title {titles.index(id_)}" if id_ in titles else id_ for id_ in found]


def works(*statements):
    found = to_works(hold_rounds(forms_of(statements), plan_rounds()))
    return {work.id: work for work in found}


SAME = {
    "a chain of identifiers": [
        cite(id="x"),
        cite(id="x", pmcid="PMC1"),
        cite(pmcid="PMC1", doi="a"),
        cite(doi="a", pmid="1"),
        cite(doi="a"),
    ],
    "a title in another spelling": [cite(pmid="1", title=DOSING), cite(title=f"{DOSING.upper()}.")],
    "a PMID and a DOI with one title": [
        cite(pmid="1", title=DOSING, year=2001),
        cite(doi="a", title=DOSING, year=2000),
        cite(doi="a"),
        cite(title=DOSING, year=2000),
    ],
    "a guessed title": [
        cite(pmid="1", title=DOSING),
        cite(title=DOSING, title_is_guess=True),
        cite(pmid="1", title="Journal of Invented Results", title_is_guess=True),
    ],
    "a short title that one work has": [cite(pmid="1", title="Gout"), cite(title="Gout")],
    "a title cut short": [cite(pmid="1", title=DOSING), cite(pmid="1", title="Velorafin dosing")],
    "a translated title with both identifiers": [
        cite(pmid="1", doi="a", title=DOSING),
        cite(pmid="1", doi="a", title="Dosierung bei seltenen Erbanlagen"),
    ],
    "a journal's name as the title": [
        document(pmid="1", title=DOSING),
        cite(pmid="1", doi="a", title=DOSING),
        cite(pmid="1", doi="a", title="Invented Medicine"),
    ],
    "a PMID that nobody else uses": [
        cite(pmid="1", doi="a", title=DOSING, uses=3),
        cite(pmid="11", doi="a", title=DOSING),
    ],
    "a mistyped DOI": [cite(pmid="1", doi="a", uses=2), cite(pmid="1", doi="typo"), cite(doi="a")],
    "a retitled version": [document(pmid="1", title=DOSING), document("2", pmid="1", title=RASH)],
    "a manuscript and its published form": [
        document(pmid="1", pmcid="PMC1", title=DOSING),
        document(pmid="1", pmcid="PMC2", title=DOSING),
    ],
}


@pytest.mark.parametrize("case", SAME)
def test_one_work_however_it_is_cited(case):
    assert set(ids(*SAME[case])) == {"pmid:1"}


ONE, TWO = cite(pmid="1", doi="a", title=DOSING), cite(pmid="2", doi="b", title=RASH)
APART = {
    "generic titles": (
        [cite(pmid="1", title="Editorial"), cite(title="Editorial"), cite(title="Editorial")],
        ["pmid:1", "title 0", "title 1"],
    ),
    "a generic title of many words": (
        [
            cite(doi="a", title=(reply := "Authors' reply to the letter to the editor")),
            cite(title=reply),
        ],
        ["doi:a", "title 0"],
    ),
    "a short title in two years": (
        [
            cite(title="Gout", year=1990),
            cite(title="Gout", year=2010),
            cite(title="gout", year=1990),
        ],
        ["title 0", "title 1", "title 0"],
    ),
    "a short title with two identifiers": (
        [cite(pmid="1", title="Gout"), cite(doi="b", title="Gout")],
        ["pmid:1", "doi:b"],
    ),
    "a short title that two works have": (
        [cite(pmid="1", title="Gout"), cite(pmid="2", title="Gout"), cite(title="Gout")],
        ["pmid:1", "pmid:2", "title 0"],
    ),
    "a yearly title": (
        [
            cite(pmid="1", title=DOSING, year=2010),
            cite(pmid="2", title=DOSING, year=2011),
            cite(title=DOSING, year=2010),
            cite(title=DOSING, year=1990),
        ],
        ["pmid:1", "pmid:2", "pmid:1", "title 0"],
    ),
    "a mistyped PMID": (
        [ONE, TWO, TWO | {"pmid": "1"}, cite(doi="b"), cite(pmid="1")],
        ["pmid:1", "pmid:2", "pmid:2", "pmid:2", "pmid:1"],
    ),
    "a mistyped DOI": (
        [ONE, TWO, TWO | {"doi": "a"}, cite(doi="a"), cite(doi="b")],
        ["pmid:1", "pmid:2", "pmid:2", "pmid:1", "pmid:2"],
    ),
    "a mistyped PMID with nothing else": (
        [ONE | {"uses": 2}, cite(pmid="1", title=RASH), cite(title=RASH)],
        ["pmid:1", "title 0", "title 0"],
    ),
    "a mistyped PMID with no title": (
        [ONE, cite(pmid="1", doi="b"), cite(doi="b")],
        ["pmid:1", "pmid:1", "doi:b"],
    ),
    "a mistyped PMID of an untitled work": (
        [cite(pmid="1", doi="a", uses=2), TWO | {"pmid": "1"}, cite(doi="b")],
        ["pmid:1", "pmid:1", "doi:b"],
    ),
    "a mistyped DOI of a much cited work": (
        [
            cite(pmid="1", doi="a", uses=2),
            cite(pmid="2", uses=99),
            cite(pmid="2", doi="a"),
            cite(doi="a"),
        ],
        ["pmid:1", "pmid:2", "pmid:2", "pmid:1"],
    ),
    "a mistyped DOI between two parts": (
        [ONE | {"title": f"{DOSING} I", "uses": 3}, cite(pmid="2", doi="a", title=f"{DOSING} II")],
        ["pmid:1", "pmid:2"],
    ),
    "many citations against the document": (
        [document(pmid="1", title=DOSING), cite(pmid="1", title=RASH, uses=9)],
        ["pmid:1", "title 0"],
    ),
    "a document with another's PMID": (
        [document(**ONE), document(**TWO | {"pmid": "1"}), ONE],
        ["pmid:1", "doi:b", "pmid:1"],
    ),
    "two documents with one title": (
        [document(pmid="1", title=DOSING), document(doi="b", title=DOSING)],
        ["pmid:1", "doi:b"],
    ),
    "a notice with its article's title": (
        [document(doi="n", title=DOSING, is_notice=True), cite(title=DOSING)],
        ["doi:n", "title 0"],
    ),
}


@pytest.mark.parametrize("case", APART)
def test_different_works_are_not_fused(case):
    statements, expected = APART[case]
    assert ids(*statements) == expected


def test_editorials_that_share_a_doi_stay_two_documents():
    editorials = (document(doi="a", pmcid=pmcid, title="Editorial") for pmcid in ("PMC1", "PMC2"))
    assert len(works(*editorials)) == 2


def test_versions_with_a_doi_each_are_one_document():
    old, new = (document(age, pmcid="PMC1", doi=f"a.{age}", title="Gout") for age in "12")
    assert ids(old, new, cite(doi="a.1")) == ["doi:a.2"] * 3


def test_a_work_takes_a_tagged_title_over_a_commoner_guess_or_generic_one():
    (work,) = works(
        cite(pmid="1", title="Invented J", title_is_guess=True, uses=9),
        cite(pmid="1", title="No title", uses=9),
        cite(pmid="1", title=DOSING.upper()),
        cite(pmid="1", doi="a", title=DOSING, year=2001, uses=2),
    ).values()
    assert (work.title, work.year, work.doi) == (DOSING, 2001, "a")


def test_the_id_that_a_title_had_becomes_an_alias():
    (early,) = works(cite(title=DOSING))
    assert works(cite(title=DOSING), ONE)["pmid:1"].aliases == ["doi:a", early]


def test_a_retraction_finds_its_article_by_any_identifier():
    found = works(document(**ONE), TWO, cite(doi="a", retracted=True, uses=0))
    assert {id_: work.retracted for id_, work in found.items()} == {"pmid:1": True, "pmid:2": False}


@pytest.mark.parametrize("seed", range(20))
def test_neither_order_nor_blocks_change_the_works(seed):
    random = Random(seed)
    values = {
        "pmid": "123",
        "doi": "abc",
        "pmcid": ["PMC1", "PMC2"],
        "id": "xy",
        "title": [DOSING, RASH, "Gout", "Reply"],
        "year": [2000, 2001, 2005],
        "age": "12",
        "uses": [1, 2],
        "title_is_guess": [False, True],
    }
    statements = [
        {name: random.choice(options) for name, options in values.items() if random.random() < 0.4}
        for _ in range(25)
    ]
    rounds = plan_rounds()
    forms = enrol(write_forms(forms_of(statements)).select(STATED.names), rounds)

    def blocks():
        shuffled = forms.take(random.sample(range(len(forms)), len(forms)))
        return (shuffled.filter(next_hashes(shuffled) % 7 == block) for block in range(7))

    for turn in range(len(rounds)):
        forms = pa.concat_tables(hold_first(block, rounds[turn:]) for block in blocks())
    found = [Work(**row) for block in blocks() for row in finish(block).to_pylist()]
    assert sorted(found) == sorted(works(*statements).values())


@pytest.mark.parametrize(
    ("title", "key"),
    [
        ("TNF-α and Sjögren’s syndrome.", "tnf alpha and sjogren s syndrome"),
        ("TNF-alpha and SJOGREN'S syndrome", "tnf alpha and sjogren s syndrome"),
        ("華法林的劑量", "華法林的劑量"),
        ("[Editorial]", None),
        ("Author’s reply", None),
        ("?", None),
    ],
)
def test_title_keys(title, key):
    assert title_key(title) == key
