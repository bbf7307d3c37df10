"""Compressed files, known by their first bytes, and unpacked within a limit."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from glaudio.errors import ALWAYS_ALLOWED, MOST_EXPANSION, GLAudioError, listing, size
from glaudio.outputs import first_bytes

COPY_BYTES = 1 << 22
ZIPPED_DOCUMENTS = {"[Content_Types].xml", "mimetype", "format.npy"}
"""Members that make a zip file a workbook or a SciPy matrix, which their own libraries unpack."""
CODECS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.input_stream, compression="zstd"),
    rb"\x04\x22\x4d\x18": partial(pa.input_stream, compression="lz4"),
}
DAMAGE = (OSError, EOFError, RuntimeError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, str]]:
    """The file itself or a temporary copy of its contents, and the suffix that goes with those."""
    with TemporaryDirectory(prefix="glaudio-") as folder:
        copy = Path(folder, "contents")
        try:
            name = _unpack(path, copy)
        except DAMAGE as error:
            raise GLAudioError(
                f"Cannot unpack {path} ({error}). Check that it is whole, or unpack it yourself."
            ) from None
        yield (path, path.suffix.lower()) if name is None else (copy, Path(name).suffix.lower())


def _unpack(path: Path, copy: Path) -> str | None:
    """The name of the contents, if they were copied."""
    start = first_bytes(path)
    for signature, opener in CODECS.items():
        if re.match(signature, start):
            with opener(path) as stream:
                _copy(stream, copy, path)
            return path.stem if "." in path.stem else path.name
    if not start.startswith(b"PK\x03\x04"):
        return None
    with zipfile.ZipFile(path) as archive:
        members = [entry for entry in archive.infolist() if not entry.is_dir() and not _is_litter(entry.filename)]
        _require_within_limit(sum(member.file_size for member in members), path)
        names = [member.filename for member in members]
        if ZIPPED_DOCUMENTS & set(names) or path.suffix.lower() in (".npz", ".pt"):
            return None
        if len(members) != 1:
            raise GLAudioError(f"{path} holds {len(names)} files ({listing(names)}). Unzip it, and name one.")
        with archive.open(members[0]) as stream:
            _copy(stream, copy, path)
        return names[0]


def _is_litter(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.endswith(".DS_Store")


def _copy(stream: Any, copy: Path, path: Path) -> None:
    with copy.open("wb") as target:
        while block := stream.read(COPY_BYTES):
            _require_within_limit(target.tell() + len(block), path)
            target.write(block)


def _require_within_limit(count: int, path: Path) -> None:
    if count > max(ALWAYS_ALLOWED, MOST_EXPANSION * path.stat().st_size):
        raise GLAudioError(
            f"{path} expands to more than {size(ALWAYS_ALLOWED)} and {MOST_EXPANSION} times its size, which is the "
            "limit. If you trust it, unpack it yourself."
        )
