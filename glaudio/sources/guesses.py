"""``--guess-columns``: reading a column as what it looks like, where `prepare` would ask. Each guess is told."""

import logging
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.graph.columns import MOST_CATEGORIES, are_nearly_all_different, better_flag
from glaudio.graph.dates import days_since_1970
from glaudio.settings import DataSettings
from glaudio.tables.table import UNNAMED, Table

log = logging.getLogger(__name__)

NARROW = 100
"""The most categories of a column that must be narrow, as an edge's must: each becomes a channel of the nodes."""
IDENTIFIER = re.compile(r"(?i:(^|[\W_])(c?id|index|num|number|no|nr|row))$|[a-z]I[Dd]$")


def names_rows(table: Table, name: str) -> bool:
    """Whether a column is called an identifier, and has a different whole number or text in nearly every row."""
    if name not in UNNAMED and not IDENTIFIER.search(name):
        return False
    is_whole = not (np.nan_to_num(table.numbers(name)[0]) % 1).any()
    return is_whole and pc.count_distinct(table.text(name)).as_py() > 0.9 * len(table)


def guessed(table: Table, names: list[str], settings: DataSettings, is_narrow: bool) -> tuple[DataSettings, list[str]]:
    """The settings with the guesses for these columns filled in, and the columns to leave out."""
    kinds = {name: _kind(table, name, is_narrow) for name in names}
    for name, kind in kinds.items():
        if kind in ("date", "text"):
            log.info(f"Reading {name!r} as {kind}s." if kind == "date" else f"Reading {name!r} as free text.")
        elif kind:
            log.warning(f"Left out {name!r} of {table.origin}, which {kind}. Pass --categorical or --text to use it.")
    found = {kind: (*getattr(settings, kind), *(n for n in names if kinds[n] == kind)) for kind in ("date", "text")}
    left_out = [name for name, kind in kinds.items() if kind not in (None, "date", "text")]
    return settings.but(**found).filled(fill_missing="median"), left_out


def _kind(table: Table, name: str, is_narrow: bool) -> str | None:
    """``date``, ``text``, why to leave the column out, or ``None`` to read it as usual."""
    if names_rows(table, name):
        return "looks like an identifier"
    if pa.types.is_dictionary(table.columns[name].type):
        return None
    values, is_text = table.numbers(name)
    distinct = pc.unique(table.text(name).filter(is_text))
    if np.count_nonzero(~np.isnan(values)) >= is_text.sum():
        return None
    flag = better_flag(pa.chunked_array([distinct[:1000]]))
    if flag == "--date" and _are_dates(table, name):
        return "date"
    if is_narrow and len(distinct) > NARROW:
        return f"has over {NARROW} different values"
    if flag == "--text" and len(distinct) > 20:
        return "text"
    filled = int(is_text.sum())
    if len(distinct) > MOST_CATEGORIES or are_nearly_all_different(len(distinct), filled):
        return "looks like an identifier"
    return None


def _are_dates(table: Table, name: str) -> bool:
    try:
        days_since_1970(table, name, None)
    except GLAudioError:  # The reader then says what is wrong with them, if it matters.
        return False
    return True
