"""Following redirects, and grouping a page's links into citations."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from icrt_spark.lake.tables.ingest import CITATIONS
from icrt_spark.ragged import whole


def follow_chains(chained: pa.Table) -> pa.Table:
    """(alias, id, next) of redirects to redirects, to (alias, id) at the chain's end.

    A chain that runs into a loop has no end, and is left out.
    """
    aliases, targets, following = chained.to_pydict().values()
    steps = dict(zip(aliases + targets, targets + following, strict=True))
    ends: dict[str, str | None] = {}
    for title in aliases:
        path = []
        while title in steps and title not in ends:
            path.append(title)
            ends[title], title = None, steps[title]
        ends.update(dict.fromkeys(path, ends.get(title, title)))
    found = pa.table(
        {"alias": pa.array(aliases, "string"), "id": pa.array(map(ends.get, aliases), "string")}
    )
    return found.drop_null()


def mentions_in(pages: pa.Table) -> pa.Table:
    """(page, work, row) of the links that count, from (title, links, aliases, ids).

    `aliases` and `ids` are the redirects among a page's links, and where they lead. `row` numbers
    all the batch's links.
    """
    has_links = pc.not_equal(pages["links"], "")
    lists = pc.split_pattern(pc.if_else(has_links, pages["links"], None), "\n")
    links, owners = pc.list_flatten(lists), pc.list_parent_indices(lists)
    aliases, ids = (whole(pages[name]).flatten() for name in ("aliases", "ids"))
    redirected = ids.take(pc.index_in(links, aliases))
    works = pc.coalesce(redirected, links)
    counted = pc.and_(pc.not_equal(works, pages["title"].take(owners)), pc.not_equal(works, ""))
    mentions = pa.table({"page": owners, "work": works, "row": np.arange(len(works))})
    return mentions.filter(counted)


def to_citations(pages: pa.Table) -> pa.Table:
    """Rows of `citations`, sorted within each page. `pages` has `places` too."""
    places = np.frombuffer(b"".join(pages["places"].to_pylist()), np.int32).reshape(-1, 4)
    # The sort is stable, so each work's mentions stay in reading order.
    mentions = mentions_in(pages).sort_by([("page", "ascending"), ("work", "ascending")])
    page, work = mentions["page"].to_numpy(), mentions["work"]
    is_first = np.ones(len(mentions), bool)
    is_first[1:] = (page[1:] != page[:-1]) | np.asarray(pc.not_equal(work[1:], work[:-1]))
    firsts = np.flatnonzero(is_first)
    offsets = np.append(firsts, len(mentions)).astype(np.int32)
    lists = [pa.ListArray.from_arrays(offsets, column) for column in places[mentions["row"]].T]
    columns = [pages["title"].take(page[firsts]), work.take(firsts), *lists]
    return pa.table(columns, CITATIONS.column_names)
