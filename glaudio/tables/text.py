"""A text file's characters."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from glaudio.errors import GLAudioError

BLOCK_CHARACTERS = 1 << 22


@contextmanager
def reading(path: Path, origin: str, encoding: str) -> Iterator[TextIO]:
    """The open file, with its line endings as they are."""
    try:
        stream = path.open(encoding="utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding, newline="")
    except LookupError:
        raise GLAudioError(f"Unknown --encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    try:
        with stream:
            yield stream
    except UnicodeError:
        raise GLAudioError(
            f"{origin} is not {encoding} text. Save it as UTF-8 CSV, or name its --encoding, such as cp1252 or utf-16."
        ) from None


def next_block(stream: TextIO) -> str:
    """Some megabytes of whole lines, or nothing at the end."""
    return stream.read(BLOCK_CHARACTERS) + stream.readline()


def numbered_lines(path: Path, origin: str, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor comments, without the space around them."""
    with reading(path, origin, encoding) as stream:
        for number, line in enumerate(stream, start=1):
            if "\0" in line:
                raise nul_character(number, origin)
            if (stripped := line.strip()) and stripped != "#" and not stripped.startswith("# "):
                yield number, stripped


def nul_character(row: int, origin: str) -> GLAudioError:
    return GLAudioError(
        f"Row {row} of {origin} has a NUL character. Remove it or, if the file is not UTF-8, name its --encoding."
    )
