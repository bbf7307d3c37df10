"""A folder of parts, as Spark, dask or `split` write them, as one table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from glaudio.errors import GLAudioError
from glaudio.spill import Space
from glaudio.tables.header import has_text_over_numbers
from glaudio.tables.spooling import joined
from glaudio.tables.table import Table


def files_of(folder: Path) -> list[Path]:
    """In the order of their names, with 2 before 10. Markers such as ``_SUCCESS`` and hidden files are left out."""
    paths = [path for path in folder.iterdir() if not path.name.startswith(("_", "."))]
    if inner := [path.name for path in paths if path.is_dir()]:
        raise GLAudioError(f"{folder} has the folder {inner[0]} in it. Put all the parts side by side.")
    return sorted(
        (path for path in paths if path.stat().st_size),
        key=lambda path: [int(word) if word.isdecimal() else word for word in re.split(r"(\d+)", path.name)],
    )


def one_table(parts: Sequence[Table], origin: str, space: Space) -> Table:
    if not parts:
        raise GLAudioError(f"{origin} has no file with any rows. Check that it is the right folder.")
    first, numbered, files, before = parts[0], [], [], 0
    if others := [part.origin for part in parts if part.has_header != first.has_header]:
        raise GLAudioError(f"{first.origin} and {others[0]} are of different kinds. Keep only one table's parts there.")
    for part in parts if first.has_header else [first, *_under_one_header(first, parts[1:])]:
        files.append((before, part.origin))
        numbered.append(replace(part, rows=space.kept(part.rows + before)))
        before += int(part.rows[-1]) if len(part) else 0
    return replace(joined(numbered, space), origin=origin, files=tuple(files))


def _under_one_header(first: Table, others: Sequence[Table]) -> list[Table]:
    """The later parts of a text table, without the first row if every part starts with it, in any order or case."""
    header = [cell.casefold() for cell in first.row(0)]
    tops = [[cell.casefold() for cell in part.row(0)] for part in others]
    repeats = [sorted(top) == sorted(header) for top in tops]
    has_words = any(not re.fullmatch(r"[\d.,+\-e]*", cell) for cell in header)
    found = []
    for part, top, is_repeat in zip(others, tops, repeats, strict=True):
        if is_repeat and (
            has_text_over_numbers(first, first.names) or (all(repeats) and (has_words or len(others) > 1))
        ):
            order = range(len(top)) if top == header else [top.index(cell) for cell in header]
            part = replace(
                part, columns={name: part.columns[part.names[i]] for name, i in zip(part.names, order, strict=True)}
            )
            part = part.part(slice(1, None))
        elif has_text_over_numbers(part, part.names):
            raise GLAudioError(f"{part.origin} has another header than {first.origin}. Give all parts the same one.")
        found.append(part)
    return found
