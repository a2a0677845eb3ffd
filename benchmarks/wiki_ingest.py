"""The whole `icrt ingest wikipedia`, from a cold start, beside `bzcat`: time and peak memory."""

import argparse
import subprocess
import sys
import tempfile

from benchmarks.measure import best_seconds, watched
from benchmarks.wiki_dump import write_dump


def ingest(dump, heap):
    """Seconds, and the peak resident bytes of the JVM and of all the Python processes."""
    with tempfile.TemporaryDirectory() as lake:
        command = [sys.executable, "-m", "icrt_spark", "ingest", "wikipedia", dump, "--lake", lake]
        options = ["--set", f"spark.driver.memory={heap}"] if heap else []
        with watched() as usage:
            subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=True)
    return usage.seconds, usage.peak_bytes["jvm"], usage.peak_bytes["python"]


def compare(dump, heap):
    bzcat = best_seconds(
        lambda: subprocess.run(["bzcat", dump], stdout=subprocess.DEVNULL, check=True), repeats=1
    )
    seconds, jvm, python = ingest(dump, heap)
    print(
        f"{dump.name}: {seconds:.1f} s against {bzcat:.1f} s, {seconds / bzcat:.2f}x; "
        f"peak {jvm / 2**30:.2f} GiB in the JVM and {python / 2**30:.2f} GiB in Python"
    )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", help="where the generated dumps are kept")
    options.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    options.add_argument("--heap", help="such as 2g; by default, what `icrt` chooses")
    arguments = options.parse_args()
    for copies in arguments.copies:
        compare(write_dump(arguments.folder, copies), arguments.heap)
