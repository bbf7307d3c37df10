"""Which two columns of an edge list hold each edge's ends."""

import re
from collections.abc import Callable
from functools import cache
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, ambiguity
from glaudio.settings import DataSettings
from glaudio.sources.edge_header import WEIGHTS, familiar_ends
from glaudio.tables import numerals
from glaudio.tables.table import Table, plain

Pair = tuple[str, str]

ALIKE = 0.3
"""Two columns name the same things if they share this much of all their values."""
UNLIKE = 0.1
MOST_CANDIDATES = 8
SAMPLE_ROWS = 1000
SIDES = re.compile(r"(?i)^(from|to|source|target|src|dst)[\W_]*|([\W_]*[12]|[\W_]+(a|b|from|to|source|target))$")
"""What tells two like names apart, as in ``user_a`` and ``user_b``."""


def ends_of(table: Table, settings: DataSettings, is_node: Callable[[str], bool] | None) -> Pair:
    if settings.from_column or settings.to_column:
        return _given(table, settings)
    if len(table.columns) < 2:
        raise GLAudioError(
            f"{table.origin} has one column. An edge list needs a source and a target in each row. "
            "Check its --separator."
        )
    named = familiar_ends(table.names) if table.has_header else []
    if len(table.columns) == 2:
        return named[0] if named else (table.names[0], table.names[1])
    columns = Columns(table, settings, is_node)
    pair, rival = columns.by_name(named) if named else columns.by_position()
    if rival:
        shown = [f"{a!r} and {b!r} ({table.cell(a, 0)[:20]} to {table.cell(b, 0)[:20]})" for a, b in (pair, rival)]
        raise ambiguity(
            f"The edges of {table.origin}", [f"between {one}" for one in shown], "--from-column and --to-column"
        )
    return pair


def _given(table: Table, settings: DataSettings) -> Pair:
    if not (settings.from_column and settings.to_column):
        raise GLAudioError("An edge has two ends. Pass both --from-column and --to-column.")
    ends = table.require(settings.from_column, "--from-column"), table.require(settings.to_column, "--to-column")
    if ends[0] == ends[1]:
        raise GLAudioError(f"Both ends are the column {ends[0]!r}. Pass another --to-column.")
    return ends


class Columns:
    """The evidence in the values. Each method returns the usual reading, and another if that fits as well."""

    def __init__(self, table: Table, settings: DataSettings, is_node: Callable[[str], bool] | None) -> None:
        self.table, self.is_node = table, is_node
        self.distinct: Callable[[str], pa.Array] = cache(lambda name: pc.unique(table.text(name)))
        self.weight = table.find(settings.weight_column or "")

    def by_name(self, pairs: list[Pair]) -> tuple[Pair, Pair | None]:
        """``start`` and ``end`` are as often times, so they yield to other evidence."""
        certain = [pair for pair in pairs if not plain(pair[0]).startswith("start")]
        if certain:
            return certain[0], next((pair for pair in certain if not set(pair) & set(certain[0])), None)
        rival = self._best_pair(without=pairs[0])
        return pairs[0], rival if rival and self.overlap(rival) >= max(self.overlap(pairs[0]), UNLIKE) else None

    def by_position(self) -> tuple[Pair, Pair | None]:
        first, second, third = self.table.names[:3]
        usual = first, second
        if first != second and SIDES.sub("", first) == SIDES.sub("", second) and self.table.has_header:
            return usual, None
        candidates = self._candidates()
        if set(candidates) <= set(usual):
            return usual, None
        if len(self.distinct(first)) == len(self.table) > 1:  # It may only number the edges.
            rival = self._best_pair(without=(first,))
            if rival and not self._is_clearly_better(usual, rival):
                return usual, rival if self.overlap(rival) or third not in candidates else (second, third)
        if self.overlap(usual) < UNLIKE and (rival := self._best_pair()) and self.overlap(rival) >= ALIKE:
            return usual, rival
        return usual, None

    def _is_clearly_better(self, usual: Pair, rival: Pair) -> bool:
        """As on a path or a ring, whose first column is unique too, beside weights that are whole numbers."""
        ours, theirs = self.overlap(usual), self.overlap(rival)
        has_loops = pc.any(pc.equal(*map(self.table.text, rival))).as_py()
        return ours >= ALIKE and (ours > 2 * theirs or (ours > theirs and has_loops))

    def overlap(self, pair: Pair) -> float:
        """The share of all values in the two columns that are in both."""
        one, other = map(self.distinct, pair)
        shared = pc.sum(pc.is_in(one, other)).as_py()
        return float(shared / (len(one) + len(other) - shared))

    def _best_pair(self, without: tuple[str, ...] = ()) -> Pair | None:
        """Two columns that are mostly equal, such as two flags, would make a graph of loops, and do not count."""
        names = [name for name in self._candidates() if name not in without]
        pairs = [pair for pair in combinations(names, 2) if not self._are_mostly_equal(pair)]
        return max(pairs, key=self.overlap, default=None)

    def _are_mostly_equal(self, pair: Pair) -> bool:
        one, other = (self.table.text(name)[:SAMPLE_ROWS] for name in pair)
        return len(one) > 10 and bool(pc.equal(one, other).to_numpy().mean() > 0.3)

    def _candidates(self) -> list[str]:
        """The columns that could name nodes: filled, and neither weights nor measurements."""
        names = []
        for name in self.table.names:
            sample = self.table.text(name)[:SAMPLE_ROWS]
            is_measured = numerals.looks_numeric(sample).all() and numerals.matches(sample, r"\d[.,]\d").any()
            is_weight = name == self.weight or (self.table.has_header and plain(name) in WEIGHTS)
            if is_measured or is_weight or pc.index(sample, "").as_py() >= 0:
                continue
            if self.is_node is None or all(map(self.is_node, sample[:3].to_pylist())):
                names.append(name)
            if len(names) == MOST_CANDIDATES:
                break
        return names
