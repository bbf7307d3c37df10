"""From a table's columns to feature channels."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from glaudio.errors import GLAudioError, counted, listing
from glaudio.graph import dates
from glaudio.graph.features import LARGEST, Features, as_features, kept_in, one_hot, side_by_side
from glaudio.graph.schema import Column
from glaudio.graph.words import word_channels
from glaudio.settings import DataSettings
from glaudio.tables import numerals
from glaudio.tables.table import Table

log = logging.getLogger(__name__)

MOST_CATEGORIES = 20_000
SENTENCE = r"(\S+\s+){3}\S"
FILLS: dict[str, Callable[[np.ndarray], Any]] = {"mean": np.nanmean, "median": np.nanmedian, "zero": lambda _: 0}


def numeric(table: Table, name: str, remedy: str, required: bool = False) -> np.ndarray | None:
    """The column's numbers, or ``None`` if it is text. Numbers with bounds or a little text among them are refused."""
    if pa.types.is_dictionary(table.columns[name].type) and not required:
        return None
    values, other = table.numbers(name)
    if other.any():
        cells, numbers = table.text(name).filter(other), np.count_nonzero(~np.isnan(values))
        censored = numerals.matches(cells, numerals.CENSORED)
        decorated = numerals.matches(cells, f"{numerals.DECORATED}|{numerals.WITH_UNIT}")
        words = np.count_nonzero(~(censored | decorated))
        if numbers and censored.any() and numbers + censored.sum() >= words:
            index = np.flatnonzero(other)[censored.argmax()]
            raise GLAudioError(
                f"{table.cell(name, index)!r} at {table.place(index, name)} is a censored value among plain numbers. "
                + remedy
            )
        if not required and numbers + decorated.sum() < len(cells):
            return None
    unusable = other | (np.abs(values) > LARGEST)
    if unusable.any():
        index = int(unusable.argmax())
        raise GLAudioError(
            f"{table.cell(name, index)!r} at {table.place(index, name)} is not a usable number. {remedy}"
        )
    return values


def folded(text: str) -> str:
    """What spellings of one word have in common, whatever their case, Unicode form or final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


def spellings(table: Table, name: str, exact: bool = False) -> tuple[str, ...]:
    """The sorted values of a text column. Spellings of one word count once, unless ``exact``."""
    if pa.types.is_dictionary(table.columns[name].type):  # A program has listed the categories.
        return tuple(table.columns[name].chunk(0).dictionary.to_pylist())
    counts = Counter({entry["values"]: entry["counts"] for entry in pc.value_counts(table.text(name)).to_pylist()})
    chosen: dict[str, str] = {}
    merged = []
    for value in sorted(counts.keys() - {""}, key=lambda value: (-counts[value], value)):
        if (kept := chosen.setdefault(value if exact else folded(value), value)) != value:
            merged.append(f"{value!r} as {kept!r}")
    if merged:
        log.warning(f"Column {name!r} mixes spellings: read {listing(merged, 3)}. --categorical keeps them apart.")
    return tuple(sorted(chosen.values(), key=lambda value: (value.casefold(), value)))


def category_codes(values: pa.ChunkedArray | pa.Array, categories: Sequence[str], name: str) -> np.ndarray:
    """Each value's index among ``categories``, or -1 if it is empty or, with a warning, unseen."""
    codes, unseen = codes_and_unseen(values, categories)
    warn_of_unseen(name, unseen, "row")
    return codes


def codes_and_unseen(values: pa.ChunkedArray | pa.Array, categories: Sequence[str]) -> tuple[np.ndarray, Counter[str]]:
    found = pc.unique(values)
    index = {folded(category): i for i, category in enumerate(categories)}
    index |= {category: i for i, category in enumerate(categories)}
    known = np.array([index.get(value, index.get(folded(value), -1)) for value in found.to_pylist()], np.int32)
    places = np.asarray(pc.index_in(values, found))
    counts = zip(found.to_pylist(), known, np.bincount(places).tolist(), strict=True)
    return known[places], Counter({value: count for value, code, count in counts if code < 0 and value})


def warn_of_unseen(name: str, unseen: Counter[str], noun: str) -> None:
    if unseen:
        some, count = listing(list(unseen), 3), counted(unseen.total(), noun)
        log.warning(f"{name!r} has unseen categories ({some}) in {count}, left at zero.")


def read_features(
    table: Table, names: list[str], settings: DataSettings, like: Sequence[Column] | None = None
) -> tuple[tuple[Column, ...], Features]:
    """The columns' descriptions and channels. ``like`` gives the descriptions in advance."""
    wanted: list[tuple[str, str | None, Column | None]]
    if like is None:
        kinds = named_kinds(table, settings)
        wanted = [(name, kinds.get(name), None) for name in names]
    else:
        wanted = [(table.require(name, "feature"), column.kind, column) for column in like for name in _sources(column)]
    columns, blocks = [], []
    for name, kind, known in wanted:
        column, block = _channels(table, name, kind, known, settings)
        columns.append(column)
        blocks.append(kept_in(table.space, block))
    described = _with_vectors(columns, table) if like is None else tuple(like)
    return described, side_by_side(blocks, len(table), table.space)


def named_kinds(table: Table, settings: DataSettings) -> dict[str, str]:
    """The kind of each of the table's columns that --categorical, --text or --date names."""
    kinds: dict[str, str] = {}
    for kind, wanted in (("category", settings.categorical), ("text", settings.text), ("date", settings.date)):
        for name in table.require_all(filter(table.has, wanted), kind):
            if kinds.setdefault(name, kind) != kind:
                raise GLAudioError(f"The column {name!r} cannot be both a {kinds[name]} and a {kind}. Name it once.")
    return kinds


def textual_columns(table: Table, settings: DataSettings, like: Sequence[Column]) -> list[str]:
    """Those that a flag, or the model that they are read for, declares to be no measurements."""
    remembered = (column.name for column in like if column.kind not in ("number", "vector"))
    return [*named_kinds(table, settings), *table.found(*remembered)]


def _sources(column: Column) -> list[str]:
    return column.channels if column.kind == "vector" else [column.name]


def _with_vectors(columns: list[Column], table: Table) -> tuple[Column, ...]:
    """The entries of a vector as one column again, where each is a plain number."""
    for name, entries in table.vectors.items():
        plain = [Column(name=entry) for entry in entries]
        if plain[0] in columns and columns[(start := columns.index(plain[0])) : start + len(plain)] == plain:
            columns[start : start + len(plain)] = [Column(name=name, kind="vector", size=len(plain))]
    return tuple(columns)


def _channels(
    table: Table, name: str, kind: str | None, like: Column | None, settings: DataSettings
) -> tuple[Column, Features]:
    """``kind`` is ``None`` if the cells are to show it."""
    if kind == "text":
        return word_channels(table, name, like)
    if kind == "date":
        days, day_first = dates.days_since_1970(table, name, like.day_first if like else None)
        fill = _fill(table, name, days, like, settings)
        column = Column(name=name, kind="date", fill=fill, day_first=day_first)
        return column, as_features(dates.date_channels(days), len(days))
    values = None
    if kind != "category":
        remedy = "Correct it." if like else f"Correct it, or pass --categorical {name!r} or --ignore {name!r}."
        values = numeric(table, name, remedy, required=like is not None)
    if values is None:
        column = like or Column(name=name, kind="category", categories=_categories(table, name, kind == "category"))
        return column, one_hot(category_codes(table.text(name), column.categories, name), column.width)
    column, block = Column(name=name, fill=_fill(table, name, values, like, settings)), as_features(values, len(values))
    return column, block if 2 * np.count_nonzero(values) > len(values) else sp.csc_array(block)


def _fill(table: Table, name: str, values: np.ndarray, like: Column | None, settings: DataSettings) -> float | None:
    """Fill the gaps in ``values``, and return what fills them."""
    empty, fill = np.isnan(values), like.fill if like else None
    if fill is None and settings.fill_missing:
        fill = 0.0 if empty.all() else float(FILLS[settings.fill_missing](values))
    if empty.any():
        if fill is None:
            raise GLAudioError(
                f"The cell at {table.place(int(empty.argmax()), name)} is empty or NaN. "
                f"Fill it, or pass --fill-missing mean or --ignore {name!r}."
            )
        log.info(f"Filled {empty.sum():,} empty cells of {name!r} with {fill:g}.")
        values[empty] = fill
    return fill


def _categories(table: Table, name: str, is_wanted: bool) -> tuple[str, ...]:
    distinct = pc.unique(table.text(name))
    is_wanted |= pa.types.is_dictionary(table.columns[name].type)
    better = None if is_wanted else better_flag(pa.chunked_array([distinct[:1000]]))
    if len(distinct) > MOST_CATEGORIES or (are_nearly_all_different(len(distinct), len(table)) and not is_wanted):
        raise GLAudioError(
            f"Column {name!r} of {table.origin} has {len(distinct):,} different values in {len(table):,} rows, so it "
            f"looks like an identifier or free text (the limit is {MOST_CATEGORIES:,}). "
            f"Pass {better or '--text'} {name!r}, or leave it out with --ignore {name!r}."
        )
    if better:
        looks = "dates" if better == "--date" else "sentences"
        log.warning(
            f"Column {name!r} looks like {looks}, and is read as {len(distinct):,} categories. Pass {better} {name!r}."
        )
    return spellings(table, name, exact=is_wanted)


def are_nearly_all_different(distinct: int, rows: int) -> bool:
    return distinct > max(20, 0.9 * rows)


def better_flag(distinct: pa.ChunkedArray) -> str | None:
    if numerals.matches(distinct, dates.LOOKS_LIKE_DATE).mean() >= 0.5:
        return "--date"
    return "--text" if numerals.matches(distinct, SENTENCE).mean() >= 0.5 else None
