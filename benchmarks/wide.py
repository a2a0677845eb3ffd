"""Every step and look-up through every interface, on tiny, real and ten-times inputs.

    python -m benchmarks.wide FOLDER [--input NAME]... [--interface NAME]... [--skip STEP]...

Each interface builds its own lake in FOLDER from nothing. `icrt` and `spark-submit` start a JVM for
each step, and the API keeps one session. Memory is the peak sum over all the processes. The
kernels run in Python; Parquet, shuffles and planning are the JVM's.
"""

import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import click

from benchmarks.generated import write_corpus
from benchmarks.measure import data_folder, measured, watched
from benchmarks.wiki_dump import SAMPLE, write_dump
from icrt_spark import open_lake
from icrt_spark.lake.tables.cluster import ISSUES
from icrt_spark.sample import write_sample

BIN, ROOT = Path(sys.executable).parent, Path(__file__).resolve().parents[1]
ARTICLE_STEPS = ("ingest", "proximity", "cluster", "train", "recommend")
WIKI_STEPS = ("ingest", "proximity", "train", "recommend")
DECOMPRESSORS = {".gz": "zcat", ".bz2": "bzcat"}
# Not the seed that the clustering was profiled on.
SEED = 7


@dataclass
class Input:
    source: str
    paths: list[Path]
    steps: tuple[str, ...]


def generated(folder):
    if not (folder / "generated").exists():
        write_corpus(folder / "generated", 20_000, SEED)
    return Input("jsonl", sorted((folder / "generated").iterdir()), ARTICLE_STEPS)


def tiny(folder, source, pattern, steps):
    return Input(source, list(write_sample(folder / "sample").parent.glob(pattern)), steps)


INPUTS = {
    "tiny-articles": lambda folder: tiny(folder, "pmc", "*.tar.gz", ARTICLE_STEPS),
    "tiny-wiki": lambda folder: tiny(folder, "wikipedia", "*.bz2", WIKI_STEPS),
    "elife": lambda _: Input("pmc", sorted(data_folder().glob("pmc/elife-*")), ARTICLE_STEPS),
    "enwiki": lambda _: Input("wikipedia", [SAMPLE], WIKI_STEPS),
    "articles-10x": generated,
    "enwiki-10x": lambda folder: Input("wikipedia", [write_dump(folder)], WIKI_STEPS),
}
INTERFACES = ("icrt", "spark-submit", "api")


@contextmanager
def row(*names):
    """Print a table row for the block, with any cells that it appends to the yielded list."""
    more = []
    with watched() as usage:
        yield more
    used = [f"{usage.peak_bytes['all'] / 1e9:.1f}"]
    used += (f"{usage.cpu_seconds[kind]:.0f}" for kind in ("python", "jvm"))
    cells = [*names, f"{usage.seconds:.2f}", *used, *(more or ["", ""])]
    print(f"| {' | '.join(cells)} |", flush=True)


def shell(*command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    if (result := subprocess.run(list(map(str, command)), check=False, **quiet)).returncode:
        sys.exit(result.stderr)


def run_step(interface, lake, step, given):
    """Returns what Spark spent, which only the session's own process can ask it."""
    arguments = [given.source, *given.paths] if step == "ingest" else []
    if interface == "icrt":
        shell(BIN / "icrt", step, *arguments, "--lake", lake)
    elif interface == "spark-submit":
        submit = [BIN / "spark-submit", "--properties-file", ROOT / "conf/spark/local.conf"]
        python = f"--conf=spark.pyspark.python={sys.executable}"
        shell(*submit, python, ROOT / "jobs" / f"{step}.py", *arguments, "--lake", lake)
    else:
        client = open_lake(lake)
        with measured(client.spark) as cost:
            client.ingest(*arguments) if step == "ingest" else client.run(step)
        return [f"{cost.shuffle_bytes / 1e6:.1f}", str(cost.jobs)]
    return []


def look_ups(lake):
    """Each one's arguments to `icrt`, and the same question to the API."""
    corpus = open_lake(lake).corpus()
    calls = {"status": ([], lambda corpus: corpus.status())}
    if "recommendations" in corpus.tables():
        listed = corpus.to_arrow("recommendations", ["id", "related_id"], [("rank", "=", 1)])
        a, b = listed.slice(len(listed) // 2, 1).to_pylist()[0].values()
        calls["related"] = ([a], lambda corpus: corpus.related(a))
        calls["explain"] = ([a, b], lambda corpus: corpus.explain(a, b))
    if corpus.snapshot.has(ISSUES):
        doc = corpus.issues(top=1)[0].key_articles[0]
        calls["issues"] = (["--doc", doc], lambda corpus: corpus.issues(doc=doc))
    return calls


def measure(folder, name, interface, skipped):
    given, lake = INPUTS[name](folder), folder / f"lake-{name}-{interface}"
    shutil.rmtree(lake, ignore_errors=True)
    if interface == "icrt" and (peer := DECOMPRESSORS.get(given.paths[0].suffix)):
        with row(name, "decompress only", peer):
            shell(peer, *given.paths)
    for step in given.steps:
        if step not in skipped:
            with row(name, step, interface) as cells:
                cells += run_step(interface, lake, step, given)
    if interface == "spark-submit":
        return
    for command, (arguments, call) in look_ups(lake).items():
        with row(name, command, interface):
            if interface == "icrt":
                shell(BIN / "icrt", command, "--lake", lake, *arguments)
            else:
                call(open_lake(lake).corpus())


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--input", "inputs", type=click.Choice(INPUTS), multiple=True, default=list(INPUTS))
@click.option("--interface", "chosen", type=click.Choice(INTERFACES), multiple=True)
@click.option("--skip", "skipped", type=click.Choice(ARTICLE_STEPS[1:]), multiple=True)
def main(folder, inputs, chosen, skipped):
    print("| Input | What | Through | s | Peak GB | Python CPU-s | JVM CPU-s | Shuffle MB | Jobs |")
    print("|---" * 9 + "|", flush=True)
    # A process for each, so that the API's JVM is new too.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        for name, interface in product(inputs, chosen or INTERFACES):
            process.submit(measure, folder, name, interface, skipped).result()


if __name__ == "__main__":
    main()
