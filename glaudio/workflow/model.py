"""A run as an object: a whole model, which reads the user's own tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import nn

from glaudio.errors import GLAudioError, require_memory
from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath
from glaudio.recipes import Request, keywords
from glaudio.settings import FOR_READING, DataSettings, Machine, Source
from glaudio.store.run import HELD_OUT, read_held_out, read_metrics, read_run
from glaudio.training.devices import device_named, explaining_exhaustion
from glaudio.training.runs import load_learner
from glaudio.training.tasks import Task
from glaudio.workflow.answers import Answerer, Answers, apart_from
from glaudio.workflow.batches import Listener
from glaudio.workflow.scores import scores_of

if TYPE_CHECKING:
    from pandas import DataFrame, Series

SCORE_BYTES = 20
"""For each prediction: scores that rank need them all at once."""


class Model:
    """A trained model. Get one from `glaudio.fit` or `glaudio.load`.

    Its methods take a `Graph`, a graph file, a signal file or a data set's name. In place of that they take the
    inputs of `glaudio.prepare`, and its options that say where the columns are. ``split`` picks the train, val or
    test items.

    >>> model.predict(molecules=["CCO", "c1ccccc1"])
    >>> model.evaluate(edges=edges, nodes=nodes, split="test")
    """

    def __init__(self, run: AnyPath, decoder: str | None, machine: Machine) -> None:
        self.path = Path(run).expanduser()
        self._run = read_run(self.path)
        self._held_out = read_held_out(self.path) if (self.path / HELD_OUT).exists() else {}
        device_named(machine.device)
        task = Task(self._run.spec.schema, self._run.training.metric)
        learner = load_learner(self.path, self._run, decoder)
        self.answerer = Answerer(learner, task, machine, has_spread=self._run.training.ensemble > 1)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r}, targets={self.targets}, decoder={self._run.model.decoder!r})"

    @property
    def targets(self) -> list[str]:
        return list(self._run.spec.schema.targets)

    @property
    def metrics(self) -> dict[str, Any]:
        """What the run scored when it was trained."""
        return read_metrics(self.path)

    @property
    def module(self) -> nn.Module | None:
        """The network, or the one with the largest share of a blend. Trees and Gaussian processes have none."""
        module = self.answerer.learner.module
        return None if module is None else module.eval()

    def predict(
        self,
        graph: Graph | AnyPath | None = None,
        *,
        molecules: "Source | Sequence[str] | None" = None,
        edges: "Source | None" = None,
        nodes: "Source | None" = None,
        split: str = "all",
        fold: int | None = None,
        **options: Any,
    ) -> "DataFrame":
        """The input's rows and columns, with a column for each target and for the probability of each class."""
        import pandas as pd

        options = _data_options(locals())
        frames = [self._frame(answers, options) for answers in self.answers(graph, options, split, fold)]
        return pd.concat(frames, ignore_index=_own_frame(options) is None)

    def embed(
        self,
        graph: Graph | AnyPath | None = None,
        *,
        molecules: "Source | Sequence[str] | None" = None,
        edges: "Source | None" = None,
        nodes: "Source | None" = None,
        split: str = "all",
        fold: int | None = None,
        **options: Any,
    ) -> np.ndarray:
        """A float32 vector for each row of `predict`: what the model's last step reads. A bad SMILES has NaN."""
        parts = list(self.answers(graph, _data_options(locals()), split, fold, embeds=True))
        width = max((part.embeddings.shape[1] for part in parts if part.embeddings is not None), default=0)
        blanks = (np.full((len(part.predictions), width), np.nan, np.float32) for part in parts)
        return np.concatenate([b if p.embeddings is None else p.embeddings for p, b in zip(parts, blanks, strict=True)])

    def evaluate(
        self,
        graph: Graph | AnyPath | None = None,
        *,
        molecules: "Source | Sequence[str] | None" = None,
        edges: "Source | None" = None,
        nodes: "Source | None" = None,
        split: str = "all",
        fold: int | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """The ``score`` on labelled data by the run's ``metric``, every other metric, and those of its ``targets``."""
        options = _data_options(locals())
        task, predictions, targets = self.answerer.task, list[np.ndarray](), list[np.ndarray]()
        for answers in self.answers(graph, options, split, fold, is_scoring=True):
            signals, items = answers.batch.signals, answers.batch.items[answers.rows]
            if signals is not None:
                self._require_same_targets(signals.schema.targets, signals.schema.classes)
                rows = max(len(answers.batch.items), sum(map(len, targets)))
                require_memory(SCORE_BYTES * task.outputs * rows, self.answerer.machine.memory, "Scoring these items")
                predictions.append(answers.predictions[items >= 0])
                targets.append(signals.targets[items[items >= 0]])
        if not predictions:
            raise GLAudioError("No row holds a valid molecule, so there is nothing to score. Check the SMILES.")
        return scores_of(task, np.concatenate(predictions), np.concatenate(targets))

    def answers(
        self,
        graph: Graph | AnyPath | None,
        options: Mapping[str, Any],
        split: str,
        fold: int | None,
        embeds: bool = False,
        is_scoring: bool = False,
    ) -> Iterator[Answers]:
        """What the methods above are made of, some rows at a time."""
        settings, split = Request(None, options, DataSettings)[DataSettings], split.strip().lower()
        settings.forbid([name for name, _ in settings if name not in FOR_READING], "to a model that is trained")
        listener = Listener(self._run, self._held_out, self.answerer.machine.memory, split, fold, is_scoring)
        is_empty = True
        with explaining_exhaustion("Lower --memory."):
            for batch in listener.batches(graph, settings):
                is_empty &= not len(batch.items)
                yield from self.answerer.answers(batch, embeds)
        if is_empty and is_scoring:
            raise GLAudioError("There is no labelled item to score, other than those whose labels are played.")
        if is_empty:
            raise GLAudioError(f"The {split} split is empty. Pass --split all.")

    def _require_same_targets(self, targets: tuple[str, ...], classes: tuple[tuple[str, ...], ...]) -> None:
        schema = self._run.spec.schema
        if (targets, classes) != (schema.targets, schema.classes):
            raise GLAudioError("The data's targets or classes are not the run's. Prepare it with --like RUN.")

    def _frame(self, answers: Answers, options: Mapping[str, Any]) -> "DataFrame":
        import pandas as pd

        own, table, schema = _own_frame(options), answers.batch.table, self._run.spec.schema
        given = (
            pd.DataFrame(answers.given()) if own is None or table is None else own.iloc[table.rows[answers.rows] - 1]
        )
        columns: dict[str, Any] = self.answerer.columns(answers)
        for target, classes in zip(schema.targets, schema.classes, strict=False):
            columns[target] = _as_written(columns[target], classes)
        renamed = zip(given.columns, apart_from(list(columns), list(map(str, given.columns))), strict=True)
        given = given.set_axis([name if str(name) == text else text for name, text in renamed], axis=1)
        return pd.concat([given, pd.DataFrame(columns).set_axis(given.index)], axis=1)


def _data_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    inputs = {name: arguments[name] for name in ("molecules", "edges", "nodes", "options")}
    return keywords(inputs, DataSettings)


def _own_frame(options: Mapping[str, Any]) -> Any:
    """The DataFrame whose rows are predicted, if one was passed. A Series of SMILES keeps its index too."""
    given = [options[name] for name in ("graphs", "molecules", "nodes") if options.get(name) is not None]
    source: Any = given[0] if given else None
    if hasattr(source, "to_frame"):
        return source.to_frame("smiles")
    return source if hasattr(source, "iloc") else None


def _as_written(chosen: np.ndarray, classes: tuple[str, ...]) -> "Series":
    """Classes that were whole numbers or truth values are so again."""
    import pandas as pd

    if classes == ("False", "True"):
        return pd.Series(chosen).map({"False": False, "True": True})
    are_whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in classes)
    return pd.Series(chosen).map({name: int(name) for name in classes}) if are_whole else pd.Series(chosen)


def load(
    run: AnyPath, *, decoder: str | None = None, memory: int | str | None = None, device: str | None = None
) -> Model:
    """The model in a run folder. ``decoder`` repeats ``my_module:MyClass`` for one that was trained with it."""
    return Model(run, decoder, Request(None, {"memory": memory, "device": device}, Machine)[Machine])
