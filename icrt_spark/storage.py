"""Paths are URIs: a plain path is local, and anything else is opened by fsspec."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from icrt_spark.errors import InputError, SettingsError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem


def absolute(uri: str | Path, start: Path | None = None) -> str:
    """One spelling of a location, right in any working directory: a URI or an absolute path."""
    uri = str(uri).removeprefix("file://")
    if "://" in uri:
        return uri.rstrip("/")
    return str(((start or Path()) / Path(uri).expanduser()).resolve())


def hadoop_uri(uri: str) -> str:
    """The location as Spark must be given it, since there a plain path may mean HDFS."""
    return uri if "://" in uri else f"file://{uri}"


def filesystem(uri: str) -> tuple[AbstractFileSystem, str]:
    """The filesystem that holds a URI, and the path within it. Listings are never cached."""
    import fsspec

    try:
        return fsspec.url_to_fs(uri, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise SettingsError(f"Cannot open {uri}: {error}") from error


def make_folder(uri: str) -> None:
    """Only a local disk needs one. Asked for a folder, s3fs would create a mistyped bucket."""
    if "://" not in uri:
        Path(uri).mkdir(parents=True, exist_ok=True)


def create_file(uri: str, content: bytes) -> None:
    """Write a new file, or raise `FileExistsError`. Of several callers at once, one succeeds."""
    if "://" in uri:
        fs, path = filesystem(uri)
        fs.pipe_file(path, content, mode="create")
    else:
        # On a local disk fsspec looks first and writes after, which lets two racers through.
        with Path(uri).open("xb") as file:
            file.write(content)


@contextmanager
def open_text(uri: str | Path) -> Iterator[TextIO]:
    """A user's UTF-8 file, with or without a BOM, decompressed as its suffix says."""
    fs, path = filesystem(str(uri))
    try:
        with fs.open(path, "rb", compression="infer") as stream:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    except UnicodeDecodeError as error:
        raise InputError(f"{uri} is not UTF-8 text. Save it as UTF-8, or 'CSV UTF-8'.") from error
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {uri}: {error}") from error


def fingerprint(uri: str) -> str | None:
    """A value that changes whenever the file does; None where there is no such file."""
    fs, path = filesystem(uri)
    return str(fs.ukey(path)) if fs.exists(path) else None
