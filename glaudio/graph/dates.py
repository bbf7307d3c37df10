"""A column of dates as channels: the days since 1970, the season, the day of the week and the hour."""

from typing import Any

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.tables import numerals
from glaudio.tables.table import Table

EITHER_WAY = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b"
"""Such as 01/02/2026, with the day or the month first."""
ISO = r"^\d{4}([-/.]\d{1,2}){1,2}\b"
WITH_MONTH = r"(?i)^(\w+,? )?(\d{1,2}\.?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -].*\d{2}"
LOOKS_LIKE_DATE = rf"{WITH_MONTH}|{EITHER_WAY}|^\d{{4}}([-/.]\d{{1,2}}){{2}}"
DAYS_IN_YEAR = 365.2425


def days_since_1970(table: Table, name: str, day_first: bool | None) -> tuple[np.ndarray, bool | None]:
    """NaN where a cell is empty, and whether the day comes first. ``day_first`` holds if the column does not show."""
    import pandas as pd

    text = table.text(name)
    cells, is_missing = pd.Series(text.to_pylist(), dtype=object).str.strip(), numerals.is_missing(text)
    first, second, _ = cells.str.extract(EITHER_WAY).astype(float).to_numpy().T
    day_first = _day_comes_first(table, name, first, second, day_first)
    if day_first is not None:  # Spelled month first, which is how pandas reads what it is not sure of.
        cells = cells.str.replace(EITHER_WAY, r"\2/\1/\3" if day_first else r"\1/\2/\3", regex=True)
    is_date = numerals.matches(text, f"{WITH_MONTH}|{EITHER_WAY}|{ISO}|^(\\d{{4}}|\\d{{8}})$")
    days = _days(pd.to_datetime(cells.where(is_date), format="mixed", utc=True, errors="coerce"))
    for digits, per_day in ((r"^\d{9,10}$", 86400), (r"^\d{12,13}$", 86400e3)):  # Unix times.
        is_count = numerals.matches(text, digits)
        days[is_count] = cells[is_count].astype(float) / per_day
    if (unread := np.isnan(days) & ~is_missing).any():
        index = int(unread.argmax())
        raise GLAudioError(
            f"{table.cell(name, index)!r} at {table.place(index, name)} is not a date. Write it as 2026-01-31."
        )
    return days, day_first


def _days(times: Any) -> np.ndarray:
    return (times.dt.tz_localize(None).to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _day_comes_first(table: Table, name: str, first: np.ndarray, second: np.ndarray, usual: bool | None) -> bool | None:
    shows_day, shows_month = first > 12, second > 12
    if shows_day.any() != shows_month.any():
        return bool(shows_day.any())
    doubtful = shows_month if shows_day.any() else np.abs(first - second) > 0
    if doubtful.any() and (shows_day.any() or usual is None):
        index = int(doubtful.argmax())
        others = "others have the day first" if shows_day.any() else "no other shows which"
        raise GLAudioError(
            f"The date {table.cell(name, index)!r} at {table.place(index, name)} could be day-first or month-first, "
            f"and {others}. Write the dates as 2026-01-31."
        )
    return usual


def date_channels(days: np.ndarray) -> np.ndarray:
    """``(rows, parts)``, as `glaudio.graph.schema.DATE_PARTS` names them. Monday is 0."""
    season = 2 * np.pi * days / DAYS_IN_YEAR
    return np.column_stack([days, np.sin(season), np.cos(season), (np.floor(days) + 3) % 7, 24 * (days % 1)])
