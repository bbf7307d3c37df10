"""The search of `fit` on one fold: which encoding, which learners on it, and in what shares. It reads no test label.

First each encoding gets one learner. Then the leader is tried on other readings of the data. Then the best two get
their other learners, and the better blend is kept. A later candidate has to win clearly to unseat an earlier one.
"""

import logging
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glaudio.errors import FullDiskError, GLAudioError
from glaudio.settings import (
    FOR_THE_RUN,
    SELECTION,
    TABLE_LEARNERS,
    ModelSettings,
    SignalSettings,
    TrainingSettings,
)
from glaudio.training.defaults import completed
from glaudio.training.experiment import Experiment
from glaudio.training.members import Member
from glaudio.training.metrics import number, shown
from glaudio.workflow import costs, judging
from glaudio.workflow.bench import LEAST_SECONDS, Bench
from glaudio.workflow.readings import Reader, Reading
from glaudio.workflow.shortlist import Encoding, Entry, shortlist

log = logging.getLogger(__name__)


class Wishes(NamedTuple):
    """What the user has set, which every candidate obeys."""

    signal: dict[str, Any]
    learner: dict[str, Any]
    """Model and training settings, other than those `FOR_THE_RUN`."""
    run: TrainingSettings


class Tried(NamedTuple):
    name: str
    member: Member
    """Its share is its trust."""
    predictions: list[np.ndarray]
    """For the validation items, and then for those of each inner turn that there was time for."""
    val: float | None
    seconds: float


@dataclass(eq=False)
class Candidate:
    """An encoding of one reading, with the learners that have been tried on it."""

    name: str
    encoding: Encoding
    reading: Reading
    signal: SignalSettings
    experiment: Experiment
    waiting: list[Entry]
    tried: list[Tried] = field(default_factory=list)
    seconds: float = 0.0
    closing: float = 0.0


class Audition:
    def __init__(self, bench: Bench, wishes: Wishes, fold: int, seconds: float) -> None:
        self._bench, self._wishes, self.fold, self._end = bench, wishes, fold, bench.clock.spent + seconds
        self._run = wishes.run.but(fold=fold, repeats=1, ensemble=1)
        self._inner: np.ndarray | None = None
        self._judged: list[np.ndarray] = []
        """The items behind each of a learner's predictions."""
        self._closing = 0.0
        """The seconds that are kept back for predicting the held-out items with the learners that may be chosen."""
        self._refusals: list[GLAudioError] = []
        self.record: list[dict[str, Any]] = []

    @property
    def _left(self) -> float:
        return self._end - self._bench.clock.spent - self._closing

    def winner(self, reading: Reading, reader: Reader | None) -> Candidate:
        found: list[Candidate] = []
        for encoding in self._encodings(reading):
            estimate = costs.encoding_seconds(reading.graph, self._signal(encoding))
            if not found or estimate + found[0].tried[0].seconds < self._left / 3:
                found += self._opened(encoding, reading, share=1 / 3 if found else 1 / 2)
        if not found:
            raise self._refusals[0]
        leader = self._best(found)
        others = [each for each in found if each is not leader]
        finalists = [
            self._best_reading(leader, reader) if reader else leader,
            *([self._best(others)] if others else []),
        ]
        self._complete(finalists[0])
        # A runner-up with the same learners has lost on equal terms. One with others has not had its say.
        if others and finalists[1].encoding.entries != leader.encoding.entries:
            self._complete(finalists[1])
        return self._best([each for each in finalists if not self._lacks_variety(each)] or finalists)

    def _lacks_variety(self, candidate: Candidate) -> bool:
        """Whether an ensemble is wanted, and none of the learners so far could make one."""
        return self._wishes.run.ensemble > 1 and not _varying(candidate).any()

    def _best_reading(self, leader: Candidate, reader: Reader) -> Candidate:
        for name, changes in reader.variations(leader.reading):
            if leader.reading.seconds + leader.seconds >= self._left / 6:
                break
            reading = reader.varied(leader.reading, changes)
            varied = self._opened(leader.encoding, reading, 1 / 3, name) if reading else []
            if (best := self._best([leader, *varied])) is not leader:
                return best
        return leader

    def _encodings(self, reading: Reading) -> list[Encoding]:
        """Those that differ once the user's settings are in. If the first is too slow, the quickest comes first."""
        distinct: dict[SignalSettings, Encoding] = {}
        for encoding in shortlist(reading.graph, self.fold):
            distinct.setdefault(self._signal(encoding), encoding)
        encodings, seconds = list(distinct.values()), [costs.encoding_seconds(reading.graph, own) for own in distinct]
        if seconds[0] > max(self._left / 3, LEAST_SECONDS):
            encodings.insert(0, encodings.pop(int(np.argmin(seconds))))
        return encodings

    def _signal(self, encoding: Encoding) -> SignalSettings:
        given, usual = self._wishes.signal, dict(encoding.signal)
        if given.keys() & {"method", "laplacian", "shift"}:  # Our step may be unstable there.
            usual.pop("step_size", None)
        values = usual | given
        return SignalSettings.of(values | {"fold": self.fold if values.get("play_labels") else None})

    def _opened(self, encoding: Encoding, reading: Reading, share: float, variation: str = "") -> list[Candidate]:
        """The encoding with its first learner, or nothing if none can be had."""
        start, signal = self._bench.clock.spent, self._signal(encoding)
        name = ", ".join(filter(None, [_described(signal), variation]))
        try:
            experiment = self._bench.experiment(self._bench.signals(reading.graph, signal), self._run.metric)
        except GLAudioError as error:
            self._refused(name, error)
            return []
        candidate = Candidate(name, encoding, reading, signal, experiment, self._entries(encoding))
        while candidate.waiting and not candidate.tried:
            is_needed = not self.record and len(candidate.waiting) == 1
            seconds = share * self._left if self.record else max(share * self._left, LEAST_SECONDS)
            self._try(candidate, candidate.waiting.pop(0), seconds, is_needed)
        candidate.seconds = self._bench.clock.spent - start
        return [candidate] if candidate.tried else []

    def _entries(self, encoding: Encoding) -> list[Entry]:
        given = self._wishes.learner
        if given.get("members"):
            listed = [{name: value for name, value in own.items() if name != "share"} for own in given["members"]]
            shares = [Member.of(own, self._run).share for own in given["members"]]
            return [Entry(str(own.get("decoder")), own, share) for own, share in zip(listed, shares, strict=True)]
        if given.get("decoder", "auto") not in ("auto", "blend"):
            return [Entry(given["decoder"], given)]
        for_networks = {name: value for name, value in given.items() if name != "decoder"}
        for_all = {name: value for name, value in given.items() if name in SELECTION}
        return [
            entry._replace(
                settings=entry.settings | (for_all if entry.settings["decoder"] in TABLE_LEARNERS else for_networks)
            )
            for entry in encoding.entries
        ]

    def _complete(self, candidate: Candidate) -> None:
        while candidate.waiting:
            seconds, is_needed = min(1.0, 1.5 / len(candidate.waiting)) * self._left, self._lacks_variety(candidate)
            self._try(candidate, candidate.waiting.pop(0), max(seconds, LEAST_SECONDS * is_needed), is_needed)

    def _try(self, candidate: Candidate, entry: Entry, seconds: float, is_needed: bool = False) -> None:
        experiment, clock, name = candidate.experiment, self._bench.clock, f"{candidate.name}, {entry.name}"
        train, val, _ = experiment.visible(self.fold)
        start, facts = clock.spent, {"encoding": candidate.name, "candidate": entry.name}
        held_out = 2 * len(val) + len(experiment.signals.split("test", self.fold))
        seconds /= 1 + costs.PREDICTING * held_out / len(train) * (entry.settings.get("decoder") == "trees")
        try:
            asked = Member.of(entry.settings, self._run)
            member = Member(*completed(experiment.signals, train, asked.model, asked.training), entry.trust)
            if costs.least_seconds(experiment.signals, member.model, len(train)) > seconds and not is_needed:
                raise GLAudioError("There is too little time for it. Raise --minutes.")
            member, trial = self._bench.trial(experiment, member, self.fold, seconds, **facts)
        except GLAudioError as error:
            self._refused(name, error)
            return
        val, trained = val[:: len(val) // judging.MOST_JUDGED + 1], clock.spent
        predictions, once = [trial.learner.predictions(experiment, val)], clock.spent - start
        candidate.closing += (clock.spent - trained) * held_out / max(len(val), 1)
        self._closing = max(self._closing, candidate.closing)
        if self._inner is None:
            self._inner = judging.inner_splits(train, val, experiment.signals.labels.items, self._run.seed)
            self._inner = self._inner[: int(max(0, self._left / (12 * once) - 1))]
            self._judged = [val]
        predictions += self._take_turns(experiment, member, once, start + seconds)
        candidate.tried.append(Tried(entry.name, member, predictions, number(trial.val), clock.spent - start))
        self.record.append(facts | {"val": number(trial.val), "seconds": round(clock.spent - start, 1)})
        log.info(f"[{clock.spent:4.0f} s] {name}: validation {experiment.task.metric} {shown(trial.val)}")

    def _take_turns(self, experiment: Experiment, member: Member, once: float, until: float) -> list[np.ndarray]:
        """Cross-validation within the training items, while time lasts."""
        assert self._inner is not None
        if not len(self._inner):
            return []
        signals, found = experiment.signals, list[np.ndarray]()
        inner = self._bench.experiment(signals.relabelled(signals.labels.under(self._inner)), self._run.metric)
        self._judged[1:] = [inner.labelled("val", turn) for turn in range(len(self._inner))]
        for turn, items in enumerate(self._judged[1:]):
            if (seconds := until - self._bench.clock.spent) < once:
                break
            try:
                _, trial = self._bench.trial(inner, member, turn, seconds, inner_fold=turn)
            except GLAudioError:  # As when a rare target has no label left.
                break
            found.append(trial.learner.predictions(inner, items))
        return found

    def _refused(self, name: str, error: GLAudioError) -> None:
        if isinstance(error, FullDiskError):
            raise error
        self._refusals.append(error)
        log.info(f"[{self._bench.clock.spent:4.0f} s] {name}: left out. {error}")

    def _held_out(self, candidate: Candidate, turns: int) -> tuple[list[np.ndarray], np.ndarray]:
        """Each learner's predictions over so many turns, and their targets."""
        targets = candidate.experiment.signals.targets[np.concatenate(self._judged[:turns])]
        return [np.concatenate(tried.predictions[:turns]) for tried in candidate.tried], targets

    def shares(self, candidate: Candidate) -> np.ndarray:
        predictions, targets = self._held_out(candidate, _turns(candidate))
        trust = [tried.member.share for tried in candidate.tried]
        return judging.shares_of(candidate.experiment.task, predictions, targets, trust)

    def _best(self, candidates: list[Candidate]) -> Candidate:
        best = candidates[0]
        for other in candidates[1:]:
            turns, blends = min(_turns(best), _turns(other)), []
            for candidate in (other, best):
                predictions, targets = self._held_out(candidate, turns)
                blends.append(np.tensordot(self.shares(candidate), predictions, 1))
            best = other if judging.beats(best.experiment.task, blends[0], blends[1], targets) else best
        return best

    def blend(self, candidate: Candidate) -> list[Tried]:
        """The learners that have a share, the largest first."""
        shares, varies = self.shares(candidate).round(2), _varying(candidate)
        if self._wishes.run.ensemble > 1 and not shares[varies].any():
            shares[varies] = judging.LEAST_SHARE
        shared = zip(shares.tolist(), candidate.tried, strict=True)
        kept = [tried._replace(member=tried.member._replace(share=share)) for share, tried in shared if share]
        return sorted(kept, key=lambda tried: -tried.member.share)


def _described(signal: SignalSettings) -> str:
    parts = {
        f"{signal.steps} steps": True,
        f"of {signal.laplacian}": signal.laplacian != SignalSettings().laplacian,
        f"on {signal.channels} components": signal.channels,
        "with labels": signal.play_labels,
    }
    return " ".join(words for words, applies in parts.items() if applies)


def _varying(candidate: Candidate) -> np.ndarray:
    """Which of its learners a seed can change."""
    return np.array([tried.member.model.decoder != "gp" for tried in candidate.tried])


def _turns(candidate: Candidate) -> int:
    return min(len(tried.predictions) for tried in candidate.tried)


def settings_of(blend: list[Tried], run: TrainingSettings) -> tuple[ModelSettings, TrainingSettings]:
    """What `train` makes these learners from."""
    first = blend[0].member
    if len(blend) == 1:
        shared = {name: getattr(run, name) for name in FOR_THE_RUN}
        return first.model, first.training.but(**shared)
    return ModelSettings.of({"decoder": "blend", "members": [tried.member.entry() for tried in blend]}), run
