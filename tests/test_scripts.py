import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"


def test_only_an_archive_that_spark_can_unpack_is_packed(tmp_path):
    pack = [SCRIPTS / "pack_environment.sh", tmp_path / "environment.tar"]
    refused = subprocess.run(pack, capture_output=True, text=True, check=False)
    assert refused.returncode == 2 and ".tar.gz" in refused.stderr
