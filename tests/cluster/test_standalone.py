import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from icrt_spark.settings import load_settings
from tests.cluster.platforms import REPOSITORY, finished, kill, standalone, wait_for
from tests.cluster.rows import assert_same_rows

pytestmark = pytest.mark.cluster


def tasks_finished(log):
    return Counter(re.findall(r"Finished task .* \(executor (\w+)\)", log))


def test_each_job_gives_the_rows_of_local_mode_though_a_worker_is_killed(
    installed, local_lake, config, tmp_path
):
    paths = load_settings(config).corpora["articles"].paths
    common = ("--config", config, "--lake", tmp_path, "--corpus", "articles")
    with standalone(installed) as cluster:
        log = installed.run(*cluster.submission("ingest", "pmc", *paths, *common))
        assert tasks_finished(log).keys() == {"0", "1"}
        for job in ("proximity", "train", "recommend"):
            log = installed.run(*cluster.submission(job, *common))
            assert ("distributed training with 2 executor" in log) == (job == "train")
            assert "A rank failed" not in log
        with installed.started(*cluster.submission("cluster", *common)) as driver:
            # By then each worker holds results that the step will need again.
            wait_for(lambda: all(tasks_finished(driver.log.read_text())[e] > 8 for e in "01"))
            kill(cluster.workers[0])
            log = finished(driver)
    assert log.index("Lost executor") < log.index("cluster: done")
    assert_same_rows(tmp_path, local_lake, "articles")


def test_spark_4_0_with_dynamic_allocation(installed, local_lake, config, tmp_path):
    oldest = installed.on_other_spark(tmp_path / "spark", "pyspark==4.0.*", "delta-spark==4.0.*")
    dynamic = ["spark.dynamicAllocation.enabled=true", "spark.dynamicAllocation.maxExecutors=2"]
    arguments = ("--config", config, "--lake", tmp_path / "lake")
    with standalone(oldest) as cluster:
        log = oldest.run(*cluster.submission("refresh", *arguments, conf=dynamic))
    assert "Running Spark version 4.0." in log and "delta-spark_2.13-4.0." in log
    assert "ExecutorAllocationManager" in log
    for corpus in ("articles", "wiki"):
        assert_same_rows(tmp_path / "lake", local_lake, corpus)


def test_executors_without_the_package_are_named_and_an_archive_serves_them(
    installed, local_lake, tmp_path
):
    # PyTorch is nine tenths of an archive, and this job trains nothing.
    (excludes := tmp_path / "excludes.txt").write_text("torch")
    archive = tmp_path / "environment.tar.gz"
    pack = [REPOSITORY / "scripts" / "pack_environment.sh", archive, "--excludes", excludes]
    subprocess.run(pack, check=True, env=installed.env | {"PYTHON": sys.executable})

    lake = shutil.copytree(local_lake, tmp_path / "lake")
    job = ("proximity", "--lake", lake, "--corpus", "wiki")
    bare = [f"spark.pyspark.python={installed.python.resolve()}"]
    packed = [
        f"spark.archives={archive}#environment",
        "spark.pyspark.python=./environment/bin/python",
    ]
    with standalone(installed) as cluster:
        with installed.started(*cluster.submission(*job, conf=bare)) as driver:
            assert "An executor cannot run icrt-spark" in finished(driver, code=6)
        installed.run(*cluster.submission(*job, conf=packed))
    assert_same_rows(lake, local_lake, "wiki")
