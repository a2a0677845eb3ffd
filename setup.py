from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="icrt-spark",
    version="0.1.1",
    description="Issue clusters and citation-proximity recommendations on Spark and Delta Lake",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["icrt_spark*"]),
    package_data={"": ["py.typed", "*.txt", "*.html", "*.css", "*.js", "*.properties"]},
    entry_points={
        "console_scripts": ["icrt = icrt_spark.cli:main", "icrt-task = icrt_spark.cli:run"]
    },
    install_requires=[
        "click>=8.2",
        # 4.5.0 has no JAR on Maven Central.
        "delta-spark>=4.0,<4.5",
        "deltalake>=1.8",
        "faiss-cpu>=1.9",
        "fsspec>=2025.1",
        "httpx>=0.27",
        "igraph>=0.11",
        "indexed-bzip2>=1.6",
        "jinja2>=3.1",
        "lxml>=5",
        "numba>=0.61",
        "numpy>=2",
        "orjson>=3.10",
        # pyspark does not fully support pandas 3.
        "pandas>=2.2,<3",
        # 0.13 loses rows, and cannot be installed beside torch.
        "petastorm==0.12.1",
        "psutil>=5.9",
        "pyarrow>=18",
        "pydantic>=2.8",
        "pyspark>=4.0,<4.3",
        "pystemmer>=2.2",
        "rich>=13",
        "safetensors>=0.4",
        "scikit-learn>=1.5",
        "scipy>=1.13",
        "simplemma>=1.1",
        "threadpoolctl>=3.1",
        "torch>=2.4",
        "transformers>=4.56",
    ],
    extras_require={
        "s3": ["s3fs>=2025.1"],
        "notebooks": ["duckdb", "ipykernel", "matplotlib", "polars"],
        "test": [
            "import-linter",
            "moto[server]",
            "mypy",
            "nbformat",
            "playwright",
            "pytest",
            "ruff",
            "uv",
        ],
        "benchmarks": ["mwparserfromhell", "pubmed-parser", "umap-learn"],
    },
)
