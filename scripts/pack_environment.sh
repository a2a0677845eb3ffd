#!/bin/sh
# Pack icrt-spark and its dependencies for `spark-submit --archives`.
#
#   scripts/pack_environment.sh environment.tar.gz [ARGUMENTS OF uv pip install]
#
# The archive links to the Python that $PYTHON names, which every node must have at the same path.
# pyspark is left out, since the cluster brings its own. Needs uv.
set -eu

archive=${1:?usage: $0 ARCHIVE.tar.gz [ARGUMENTS OF uv pip install]}
shift
# Spark unpacks any other kind in Java, which refuses the link to Python.
case $archive in
    *.tar.gz | *.tgz) ;;
    *) echo "$archive: give a name that ends in .tar.gz" >&2; exit 2 ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

uv build --quiet --out-dir "$scratch" "$(dirname "$0")/.."
uv venv --quiet --relocatable --python "${PYTHON:-python3}" "$scratch/environment"
echo pyspark > "$scratch/excludes.txt"
uv pip install --quiet --python "$scratch/environment" --excludes "$scratch/excludes.txt" \
    "$(echo "$scratch"/*.whl)[s3]" "$@"
tar --create --gzip --file "$archive" --directory "$scratch/environment" .
echo "$archive: every node needs $(readlink "$scratch/environment/bin/python")"
