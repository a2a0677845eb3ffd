"""Clocks and counters that the benchmarks share."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil


def data_folder() -> Path:
    """The real corpora, which are not part of the repository."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    return Path(os.environ.get("ICRT_TEST_DATA", beside))


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@dataclass
class Usage:
    """Of this process and all below it. The keys are `jvm` and `python`, and for memory `all`."""

    seconds: float = 0.0
    cpu_seconds: Counter[str] = field(default_factory=Counter)
    peak_bytes: Counter[str] = field(default_factory=Counter)


@contextmanager
def watched() -> Iterator[Usage]:
    """What the block used, sampled four times a second. The figures are whole when it ends."""
    usage, done, spent = Usage(), threading.Event(), {}

    def sample() -> None:
        resident = Counter()
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.Error):
                kind = "jvm" if process.name() == "java" else "python"
                cpu, size = sum(process.cpu_times()[:2]), process.memory_info().rss
                usage.cpu_seconds[kind] += cpu - spent.get(process, 0)
                spent[process] = cpu
                resident.update({kind: size, "all": size})
        usage.peak_bytes |= resident

    def watch() -> None:
        while not done.wait(0.25):
            sample()

    sample()
    usage.cpu_seconds.clear()
    watcher, started = threading.Thread(target=watch, daemon=True), time.perf_counter()
    watcher.start()
    yield usage
    usage.seconds = time.perf_counter() - started
    done.set()
    watcher.join()
    sample()


@dataclass
class Cost:
    seconds: float = 0.0
    # Time that tasks held a core, which includes waiting for their Python workers.
    core_seconds: float = 0.0
    shuffle_bytes: int = 0
    jobs: int = 0


@contextmanager
def measured(spark: Any) -> Iterator[Cost]:
    """What Spark spent inside the block. The figures are filled in when it ends."""
    cost = Cost()
    scheduler = spark.sparkContext._jsc.sc().dagScheduler()
    first_job = scheduler.numTotalJobs()
    first_stage = max((stage.stageId() for stage in _stages(spark)), default=-1) + 1
    started = time.perf_counter()
    yield cost
    cost.seconds = time.perf_counter() - started
    stages = [stage for stage in _stages(spark) if stage.stageId() >= first_stage]
    cost.core_seconds = sum(stage.executorRunTime() for stage in stages) / 1000
    cost.shuffle_bytes = sum(stage.shuffleWriteBytes() for stage in stages)
    cost.jobs = scheduler.numTotalJobs() - first_job


def _stages(spark: Any) -> list[Any]:
    """The stages that Spark remembers: the last `spark.ui.retainedStages`, 1,000 by default."""
    context, jvm = spark.sparkContext._jsc.sc(), spark.sparkContext._jvm
    context.listenerBus().waitUntilEmpty()
    no_quantiles = spark.sparkContext._gateway.new_array(jvm.double, 0)
    listed = context.statusStore().stageList(
        None, False, False, no_quantiles, jvm.java.util.ArrayList()
    )
    return list(jvm.scala.jdk.javaapi.CollectionConverters.asJava(listed))
