"""The ICRT paper's Equations 5-14 and section 3.3, written plainly, and corpora to try them on."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import log2
from random import Random

import pyarrow as pa

from icrt_spark.issues.profiles import Vocabulary, build_profiles
from icrt_spark.lake.schema import STRINGS
from icrt_spark.lake.tables.ingest import TERMS


class PlainCorpus:
    def __init__(self, references, titles):
        self.references = references
        self.ids = sorted(references)
        self.cited_by = Counter(work for cited in references.values() for work in cited)
        self.titles = {work: set(titles[work]) for work in self.cited_by}
        in_works = Counter(term for title in self.titles.values() for term in title)
        in_articles = Counter(term for id in self.ids for term in self.terms_of(references[id]))
        self.irf = {term: log2(len(self.titles) / n) for term, n in in_works.items()}
        self.idf = {term: log2(len(self.ids) / n) for term, n in in_articles.items()}

    def terms_of(self, works):
        return {term for work in works for term in self.titles[work]}

    def rareness(self, work):
        return log2(len(self.ids) / self.cited_by[work])

    def similarity(self, r1, r2):
        one, other = self.titles[r1], self.titles[r2]
        shared, either = (sum(map(self.irf.get, terms)) for terms in (one & other, one | other))
        return 1.0 if r1 == r2 else divide(shared, either)

    def ref_sim(self, r1, a2):
        return max(self.similarity(r1, r2) for r2 in self.references[a2])

    def best_first(self, works, value):
        return sorted(works, key=lambda r: (-round(value(r), 9), -self.rareness(r), r))

    def most_sim_ref(self, a1, a2):
        ranked = self.best_first(self.references[a1], lambda r: self.ref_sim(r, a2))
        return ranked[: max(1, len(ranked) // 5)]

    def ibs(self, a1, a2):
        chosen = [(r, b) for a, b in ((a1, a2), (a2, a1)) for r in self.most_sim_ref(a, b)]
        weighted = sum(self.ref_sim(r, other) * self.rareness(r) for r, other in chosen)
        return round(divide(weighted, sum(self.rareness(r) for r, _ in chosen)), 9)

    def matches(self, a1, a2):
        """Each reference of MostSimRef(a1, a2) that has a match, with its best one in a2."""
        return {
            r1: self.best_first(self.references[a2], lambda r2, r1=r1: self.similarity(r1, r2))[0]
            for r1 in self.most_sim_ref(a1, a2)
            if round(self.ref_sim(r1, a2), 9)
        }

    def iit(self, a1, a2):
        def one_way(a, b):
            iit_ref = {*self.most_sim_ref(a, b), *self.matches(b, a).values()}
            strengths = {}
            for term in self.terms_of(iit_ref):
                having = [r for r in iit_ref if term in self.titles[r]]
                weighted = sum(self.rareness(r) * self.ref_sim(r, b) for r in having)
                strengths[term] = divide(weighted, sum(map(self.rareness, having)))
            return strengths

        x, y = one_way(a1, a2), one_way(a2, a1)
        strength = {t: divide(2 * x[t] * y[t], x[t] + y[t]) * self.idf[t] for t in x.keys() & y}
        return sorted(strength, key=lambda term: (-round(strength[term], 9), term))[:10]

    @cached_property
    def scored(self):
        return {pair: (self.ibs(*pair), self.iit(*pair)) for pair in combinations(self.ids, 2)}

    @cached_property
    def tables(self):
        """citations, works and terms, as ingest would write them."""
        citations = [{"doc_id": id, "work_id": w} for id in self.ids for w in self.references[id]]
        works = {
            "id": list(self.titles),
            "terms": pa.array(map(sorted, self.titles.values()), STRINGS),
            "cited_by": pa.array(map(self.cited_by.get, self.titles), pa.int32()),
        }
        terms = [
            {"term": t, "display": t, "irf": self.irf[t], "idf": self.idf[t]} for t in self.irf
        ]
        return (
            pa.Table.from_pylist(citations),
            pa.table(works),
            pa.Table.from_pylist(terms, TERMS.schema),
        )

    @cached_property
    def vocabulary(self):
        return Vocabulary.of(self.tables[2])

    @cached_property
    def profiles(self):
        return build_profiles(*self.tables[:2], self.vocabulary, len(self.ids))[0]


def divide(x, y):
    return x / y if y else 0.0


def random_corpus(seed, articles=14, lengths=(1, 2, 4, 5, 9, 10, 16, 33, 70), topics=2, mixed=True):
    """Full of ties: few words, repeated and missing titles, and perhaps a work that all cite."""
    random = Random(seed)
    common = ["Zeta", "alpha", "βeta", "gene", "study"] * mixed
    shelves, titles = [], {"everyone's": ["study"]}
    for topic in range(topics):
        words = common + [f"t{topic}w{n}" for n in range(random.choice([6, 12, 30]))]
        shelves.append([f"w{topic}-{n}" for n in range(2 * max(lengths))])
        titles |= {work: random.sample(words, random.randrange(7)) for work in shelves[-1]}
    references = {}
    for number in range(articles):
        shelf, length = random.choice(shelves), random.choice(lengths)
        cited = random.sample(shelf[: length * random.choice([1, 2, 8])], length)
        cited += random.sample(random.choice(shelves), random.randrange(1 + mixed))
        cited += ["everyone's"] * (seed % 2)
        references[f"{random.choice('aZé')}{number}"] = sorted(set(cited))
    return PlainCorpus(references, titles)


@dataclass
class Cluster:
    pairs: dict
    terms: list

    @property
    def articles(self):
        return {article for pair in self.pairs for article in pair}

    @property
    def ibs(self):
        total = sum(round(ibs * 1e9) for ibs in self.pairs.values())
        return round(Fraction(total, len(self.pairs))) / 1e9


def plain_issues(scored, preclusters, idf, min_shared_idf):
    """(cIBS, articles, terms) in rank order. `scored` has each pair's IBS and IIT."""
    strong = {pair for pair, (ibs, _) in scored.items() if ibs >= 0.5}

    def together(articles):
        return any(set(articles) <= precluster for precluster in preclusters)

    def rank(clusters):
        return sorted(clusters, key=lambda cluster: (-cluster.ibs, min(cluster.pairs)))

    def sweep(clusters, first):
        survivors, waiting = [], rank(clusters)
        while waiting:
            c1, *later = waiting
            waiting = []
            for c2 in later:
                shared = [term for term in c1.terms if term in c2.terms]
                only_1, only_2 = c1.articles - c2.articles, c2.articles - c1.articles
                if (
                    (not first or together(c1.articles | c2.articles))
                    and min(c1.ibs, c2.ibs) >= 0.5
                    and round(sum(idf[term] for term in shared), 9) >= min_shared_idf
                    and any((min(x, y), max(x, y)) in strong for x in only_1 for y in only_2)
                ):
                    c1 = Cluster(c1.pairs | c2.pairs, shared)
                else:
                    waiting.append(c2)
            survivors.append(c1)
        return survivors

    singles = {pair: Cluster({pair: ibs}, list(iit)) for pair, (ibs, iit) in scored.items()}
    clusters = sweep([singles[pair] for pair in scored if together(pair)], first=True)
    clusters += [singles[pair] for pair in strong if not together(pair)]
    issues = {}
    for c in rank(sweep(clusters, first=False)):
        issues.setdefault(frozenset(c.articles), (c.ibs, sorted(c.articles), c.terms))
    return list(issues.values())
