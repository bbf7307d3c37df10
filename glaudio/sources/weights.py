"""Which column of an edge list, if any, holds the weights."""

import logging
import re

import numpy as np

from glaudio.errors import GLAudioError, ambiguity
from glaudio.graph.columns import numeric
from glaudio.settings import DataSettings
from glaudio.sources.edge_header import WEIGHTS
from glaudio.tables.table import Table, plain

log = logging.getLogger(__name__)

TIMES = [(1e8 * unit, 4.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19000101, 21001231), (1900, 2100)]
"""The ranges of Unix times in each unit, of dates written as one number, and of years."""
NOT_AMOUNTS = re.compile(r"(?i:time|date|year|(^|[\W_])(id|ts|key|type)$)|[a-z]I[Dd]$")


def weight_column(table: Table, ends: tuple[str, str], settings: DataSettings) -> str | None:
    others = [name for name in table.names if name not in ends]
    if settings.weight_column is not None:
        if settings.weight_column.lower() == "none":
            return None
        name = table.require(settings.weight_column, "weight")
        if name not in others:
            raise GLAudioError(f"The column {name!r} holds one end of each edge. Name another --weight-column.")
        return name
    if not table.has_header:
        return _following(table, ends)
    fitting = [name for name in others if plain(name) in WEIGHTS and not table.is_empty(name)]
    if fitting and plain(fitting[0]) == "weight":
        return fitting[0]
    if not fitting and settings.repeated != "refuse":  # Then there is something to merge, whatever its name.
        fitting = [
            name for name in others if _is_amount(table, name) and name not in table.found(*settings.edge_feature)
        ]
    if len(fitting) > 1:
        raise ambiguity(f"The weights in {table.origin}", [repr(name) for name in fitting[:5]], "--weight-column")
    return fitting[0] if fitting else None


def _following(table: Table, ends: tuple[str, str]) -> str | None:
    """Without a header: the column after the ends, unless it is text."""
    name = table.find(str(max(map(int, ends)) + 1))
    if name is None or (found := table.numbers(name))[1].all():
        return None
    if _look_like_times(found[0]):
        log.warning(
            f"The weights in column {name} of {table.origin} look like times. If they are, pass --weight-column none."
        )
    return name


def _is_amount(table: Table, name: str) -> bool:
    values, other = table.numbers(name)
    return not (NOT_AMOUNTS.search(name) or other.mean() > 0.5 or np.isnan(values).all() or _look_like_times(values))


def _look_like_times(values: np.ndarray) -> bool:
    return any(low <= values.min() and values.max() <= high for low, high in TIMES)


def read_weights(table: Table, name: str) -> np.ndarray:
    weights = numeric(table, name, "Correct it, or pass --weight-column none.", required=True)
    assert weights is not None
    if (empty := np.isnan(weights)).any():
        raise GLAudioError(f"The weight at {table.place(int(empty.argmax()), name)} is empty or NaN. Fill it in.")
    return weights
