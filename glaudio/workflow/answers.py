"""A model's answers for a batch's rows, as named columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glaudio.arithmetic import slices
from glaudio.errors import require_memory
from glaudio.settings import Machine
from glaudio.training.data import Data
from glaudio.training.learners.base import Learner
from glaudio.training.learners.mixtures import votes
from glaudio.training.tasks import Task
from glaudio.training.threads import threads_for
from glaudio.workflow.batches import Batch

MOST_ROWS = 1 << 16
CELL_BYTES = 256
"""A prediction, its spread, and its text on the way to a file."""
REASON = "reason"


class Answers(NamedTuple):
    """For some consecutive rows of a batch. A row without an item has NaN."""

    batch: Batch
    rows: slice
    predictions: np.ndarray
    spreads: np.ndarray
    embeddings: np.ndarray | None
    """``None`` if they were not asked for, or if no row has an item."""

    def given(self) -> dict[str, list[str]]:
        """The input's own columns, as text. Those of a signal or a graph are its identifiers."""
        table, signals = self.batch.table, self.batch.signals
        if table is not None:
            part = table.part(self.rows)
            return {name: part.text(name).to_pylist() for name in part.names}
        assert signals is not None
        return {signals.schema.id_column or "id": signals.item_ids(self.batch.items[self.rows]).tolist()}


@dataclass(frozen=True)
class Answerer:
    learner: Learner
    task: Task
    machine: Machine
    has_spread: bool

    def answers(self, batch: Batch, embeds: bool = False) -> Iterator[Answers]:
        row_bytes = CELL_BYTES * (2 * self.task.outputs + (len(batch.table.names) if batch.table else 1))
        require_memory(4 * row_bytes, self.machine.memory, "One row of predictions")
        data = batch.signals and Data(batch.signals, self.task, self.machine, "Predicting", holds_outputs=False)
        for rows in slices(len(batch.items), min(MOST_ROWS, self.machine.memory // (4 * row_bytes))):
            items = batch.items[rows]
            places = np.argsort(items)[np.count_nonzero(items < 0) :]
            predictions, spreads = np.full((2, len(items), self.task.outputs), np.nan)
            embeddings = None
            if data and len(places):
                with threads_for(data.signals.labels.spans(items[places])[1].sum()):
                    _, means, deviations = zip(*votes(self.learner, data, items[places]), strict=True)
                predictions[places], spreads[places] = np.concatenate(means), np.concatenate(deviations)
                if embeds:
                    vectors = np.concatenate([part for _, part in self.learner.embed(data, items[places])])
                    embeddings = np.full((len(items), vectors.shape[1]), np.nan, np.float32)
                    embeddings[places] = vectors
            yield Answers(batch, rows, predictions, spreads, embeddings)

    @property
    def names(self) -> list[str]:
        """Each target, the probability of each of its classes, and its spread."""
        schema = self.task.schema
        classes = zip(schema.targets, schema.classes, strict=False)
        chances = [f"{target}:{name}" for target, names in classes for name in names]
        return [*schema.targets, *chances, *(f"{target}_spread" for target in schema.targets if self.has_spread)]

    def columns(self, answers: Answers) -> dict[str, np.ndarray]:
        """By their `names`. Classes are text, and ``None`` where a row has no item."""
        schema, predictions, spreads = self.task.schema, answers.predictions, answers.spreads
        columns = list(predictions.T)
        if schema.task != "regression":
            decisions, is_missing = self.task.decisions(predictions), np.isnan(predictions[:, 0])
            if schema.has_one_class:
                spreads = np.take_along_axis(spreads, decisions, axis=1)
            else:
                columns = [side for chances in columns for side in (1 - chances, chances)]
            named = zip(schema.classes, np.where(is_missing, -1, decisions.T), strict=True)
            columns = [np.array([*names, None])[indices] for names, indices in named] + columns
        found = dict(zip(self.names, columns + list(spreads.T if self.has_spread else []), strict=True))
        if answers.batch.reasons is not None:
            found[REASON] = np.array(answers.batch.reasons[answers.rows], object)
        return found


def apart_from(taken: list[str], names: list[str]) -> list[str]:
    """The input's column ``names``, with ``_given`` after any that a prediction has ``taken``, in any letter case."""
    clashing, used, apart = {name.casefold() for name in taken}, {*taken, *names}, []
    for name in names:
        if name.casefold() in clashing:
            while name in used:
                name += "_given"
            used.add(name)
        apart.append(name)
    return apart
