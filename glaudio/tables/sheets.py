"""One sheet of an Excel or OpenDocument workbook, read by calamine."""

import re
from pathlib import Path
from typing import Any

from glaudio.errors import GLAudioError, ambiguity, suggestion
from glaudio.tables.cells import Cells, is_title, table_of
from glaudio.tables.numerals import DOUBTFUL
from glaudio.tables.table import Margin, Table, Title, plain


def read_sheet(path: Path, origin: str, wanted: str | None, role: str) -> Table:
    """The ``wanted`` sheet, or the only one that is filled, or the one that is named for its ``role``."""
    from python_calamine import CalamineError, load_workbook

    try:
        with path.open("rb") as stream:
            book = load_workbook(stream)
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except (CalamineError, OSError) as error:
        raise GLAudioError(f"Cannot read {origin} as a workbook ({error}). Save it again, or as CSV.") from None
    filled = [name for name, sheet in sheets.items() if sheet.height]
    if wanted is None and role != "molecules":  # A single column or row is a note, where there is a table too.
        filled = [name for name in filled if min(sheets[name].width, sheets[name].height) > 1] or filled
    name = _chosen(filled, wanted, role, origin)
    numbered = {
        number: row
        for number, values in enumerate(sheets[name].to_python(skip_empty_area=False), start=1)
        if any(row := [_text(value) for value in values])
    }
    origin = origin if len(sheets) == 1 else f"the sheet {name!r} of {origin}"
    table = table_of(Cells.of(list(numbered.values()), list(numbered)), origin, Margin())
    start = 0
    while start < len(table) - 1 and is_title(table.row(start)):
        start += 1
    titles = tuple(Title(table.rows[index], 1, table.row(index)[0]) for index in range(start))
    return table_of(Cells(list(table.columns.values()), table.rows).after(start), origin, Margin(titles))


def _chosen(names: list[str], wanted: str | None, role: str, origin: str) -> str:
    if not names:
        raise GLAudioError(f"{origin} has no rows. Check that it is the right file.")
    if wanted is not None:
        for name in names:
            if name.casefold() == wanted.casefold():
                return name
        raise GLAudioError(f"{origin} has no filled sheet {wanted!r}. {suggestion(wanted, names)}")
    fitting = [name for name in names if plain(name).startswith(role.removesuffix("s"))] or names
    if len(fitting) > 1:
        flag = "--node-sheet" if role == "nodes" else "--sheet"
        raise ambiguity(f"The {role} in {origin}", [f"the sheet {name!r}" for name in fitting[:5]], flag)
    return fitting[0]


def _text(value: Any) -> str:
    """A cell as a CSV file would have it. A number is spelled so that its decimal mark is in no doubt."""
    if not isinstance(value, float):
        return str(value).strip().replace("\0", "\N{REPLACEMENT CHARACTER}")
    text = str(int(value)) if value.is_integer() else repr(value)
    return text + "0" if re.match(DOUBTFUL, text) else text
