"""Where `fit` works: the time that is left, and the signals and learners that it has made so far.

Everything is kept under a name for what it is. So a `fit` that starts again finds each step done, is charged the time
that the step took, and goes on from where it stopped.
"""

import json
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import xxhash

from glaudio.encoding.encode import encode
from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph
from glaudio.settings import Cluster, Machine, SignalSettings
from glaudio.store.reader import Signals
from glaudio.training.experiment import Experiment, Trial
from glaudio.training.members import Member
from glaudio.training.watch import OnEpoch, TooSlowError, Watch
from glaudio.workflow.quiet import quietly

LEAST_SECONDS = 2.0
"""What the first learner and the report's get, even if the time is up."""


class Clock:
    def __init__(self, started: float, seconds: float) -> None:
        self._started, self.seconds = started, seconds

    @property
    def spent(self) -> float:
        return time.monotonic() - self._started

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def charge(self, seconds: float) -> None:
        self._started -= max(seconds, 0)


class Bench(ExitStack):
    def __init__(
        self, folder: Path, clock: Clock, machine: Machine, cluster: Cluster, on_epoch: OnEpoch | None
    ) -> None:
        super().__init__()
        self.folder, self.clock, self.machine, self.on_epoch = folder, clock, machine, on_epoch
        self._cluster, self._path = cluster, folder / "journal.json"
        self._journal: dict[str, dict[str, Any]] = {}
        with suppress(OSError, ValueError):
            self._journal = json.loads(self._path.read_bytes())
        self._earlier = dict(self._journal)
        """The steps of an earlier attempt that have yet to be charged."""

    @property
    def is_resuming(self) -> bool:
        return bool(self._earlier)

    def signals(self, graph: Graph, settings: SignalSettings) -> Signals:
        labels = graph.schema, graph.targets.tobytes(), graph.splits.tobytes()
        name, start = _name_for(graph.fingerprint, *labels, settings), time.monotonic()
        path = self.folder / f"{name}.h5"
        if not _is_whole(path):
            with quietly():
                encode(graph, path, **dict(settings), **dict(self._cluster))
        self._note(name, time.monotonic() - start)
        return self.enter_context(Signals(path))

    def experiment(self, signals: Signals, metric: str | None) -> Experiment:
        return Experiment(signals, self.machine, self.folder, metric)

    def trial(
        self, experiment: Experiment, member: Member, fold: int, seconds: float, **facts: Any
    ) -> tuple[Member, Trial]:
        """Train for at most ``seconds``. The member that is returned gives the same learner without a clock."""
        name, start = _name_for(experiment.identity(fold), member), time.monotonic()
        model, training, _ = member
        watch = Watch(self.on_epoch, start + seconds, minds_pace=True, facts=facts, grace=min(seconds, LEAST_SECONDS))
        if name in self._journal:
            training, watch = training.but(**self._journal[name]["cut"]), Watch(self.on_epoch, facts=facts)
        with quietly():
            try:
                trial = experiment.trial(model, training, fold, training.seed, watch)
            except TooSlowError as error:
                training, watch.minds_pace = training.but(epochs=error.epochs), False
                trial = experiment.trial(model, training, fold, training.seed, watch)
        training = training.but(max_steps=trial.history.cut_at or training.max_steps)
        self._note(name, time.monotonic() - start, cut={"epochs": training.epochs, "max_steps": training.max_steps})
        return member._replace(training=training), trial

    def _note(self, name: str, seconds: float, **facts: Any) -> None:
        if name in self._earlier:
            self.clock.charge(self._earlier.pop(name)["seconds"] - seconds)
        elif name not in self._journal:
            self._journal[name] = {"seconds": seconds, **facts}
            draft = self._path.with_suffix(".draft")
            draft.write_text(json.dumps(self._journal), encoding="utf-8")
            draft.replace(self._path)


def _name_for(*facts: object) -> str:
    digest = xxhash.xxh3_64()
    for fact in facts:
        digest.update(fact if isinstance(fact, bytes) else repr(fact).encode())
    return digest.hexdigest()


def _is_whole(path: Path) -> bool:
    with suppress(GLAudioError), Signals(path) as signals:
        return not any(True for _ in signals.damaged_blocks())
    path.unlink(missing_ok=True)
    return False
