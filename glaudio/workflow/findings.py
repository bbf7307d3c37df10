"""What `fit` can say of the model that it chose: what the graph and the reach earned, and which columns matter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.graph.schema import Column
from glaudio.store.held import HeldSignals
from glaudio.store.reader import Signals
from glaudio.training.data import Data
from glaudio.training.experiment import Experiment
from glaudio.training.learners.base import Learner
from glaudio.training.members import Member
from glaudio.training.metrics import number
from glaudio.workflow import costs
from glaudio.workflow.audition import Tried
from glaudio.workflow.bench import LEAST_SECONDS, Bench

SHUFFLED_BYTES = 1 << 25
SHUFFLED_ITEMS = 2000


def findings(bench: Bench, experiment: Experiment, leader: Tried, learner: Learner, seconds: float) -> dict[str, Any]:
    """The trials retrain the blend's ``leader`` alone. What does not fit in ``seconds`` is left out."""
    fold, clock = leader.member.training.fold, bench.clock
    assert isinstance(fold, int)
    end, signals = clock.spent + seconds, experiment.signals
    read = leader.member.model.chosen_samples(signals.shape[1])
    found: dict[str, Any] = {"baseline": _baseline(experiment, fold), "learner": leader.name}

    train, val = (experiment.labelled(split, fold) for split in ("train", "val"))

    def can_afford(heard: Signals, member: Member, share: float) -> bool:
        return costs.least_seconds(heard, member.model, len(train)) < max(share * (end - clock.spent), LEAST_SECONDS)

    def retrained(heard: Signals, member: Member, share: float) -> dict[str, Any] | None:
        own = bench.experiment(heard, experiment.task.asked)
        seconds = max(share * (end - clock.spent), LEAST_SECONDS)
        try:
            planned, trial = bench.trial(own, member, fold, seconds, candidate="for the report")
        except GLAudioError:
            return None
        test = {} if heard is signals else {"test": number(own.test_score(trial))}
        return {"val": number(trial.val), **test, "cut_short": planned != member}

    found["without_graph"] = found["baseline"] | {"learner": "no columns"}
    if signals.schema.own_width or signals.schema.extra_channels:
        muted, name, member = signals.muted(_from_graph(signals)), leader.name, _on_samples(leader.member, 1)
        if member.model.decoder == "gp" and not can_afford(muted, member, 0.6):  # Trees can be stopped.
            name, member = "trees", Member.of({"decoder": "trees", "samples": 1, "windows": 0}, member.training)
        scores = retrained(muted, member, 0.5)
        found["without_graph"] = scores and scores | {"learner": name}
    found["reach"], samples = [{"steps": read[-1], "val": leader.val}], 1 + max(1, (len(read) - 1) // 4)
    member = _on_samples(leader.member, samples)
    is_affordable = can_afford(signals, member, 0.6) and leader.seconds / 2 < 0.6 * (end - clock.spent)
    if (
        samples < len(read)
        and is_affordable
        and (scores := retrained(signals, member, 0.6))
        and not scores["cut_short"]
    ):
        found["reach"].insert(0, {"steps": read[samples - 1], "val": scores["val"]})
    losses = {}
    if len(val) > 1 and not leader.member.model.gcn_layers:
        for name, loss in _shuffling_losses(experiment, learner, val):
            losses[name] = number(loss)
            if clock.spent > end:
                break
    found["columns"] = dict(sorted(losses.items(), key=lambda pair: -(pair[1] or 0)))
    return found | {"untried_columns": sum(name not in losses for name, _, _ in _groups(signals))}


def _on_samples(member: Member, samples: int) -> Member:
    return member._replace(
        model=member.model.but(samples=samples, gcn_layers=0 if samples == 1 else member.model.gcn_layers)
    )


def _baseline(experiment: Experiment, fold: int) -> dict[str, Any]:
    """The scores of one answer for all items: the training items' classes in their shares, mean or median."""
    task, targets = experiment.task, experiment.signals.targets
    train = np.ma.masked_invalid(targets[experiment.labelled("train", fold)])
    if task.schema.has_one_class:
        answer = np.bincount(train.compressed().astype(int), minlength=task.outputs) / train.count()
    else:
        answer = (np.ma.median(train, axis=0) if task.metric == "mae" else train.mean(axis=0)).filled(0)
    scores = {}
    for split in ("val", "test"):
        items = experiment.labelled(split, fold)
        scores[split] = number(task.score(np.broadcast_to(answer, (len(items), len(answer))), targets[items]))
    return scores


def _from_graph(signals: Signals) -> np.ndarray:
    """The channels that tell of the edges even at sample 0."""
    features = next((voice.channels for voice in signals.voices if voice.name == "features"), 0)
    return np.arange(features - len(signals.schema.edge_channels), signals.shape[2])


def _shuffling_losses(experiment: Experiment, learner: Learner, val: np.ndarray) -> Iterator[tuple[str, float]]:
    """How much worse the validation score gets when one column is shuffled among the items."""
    signals, task, random = experiment.signals, experiment.task, np.random.default_rng(0)
    some = random.permutation(val)[:SHUFFLED_ITEMS]
    sizes = 4 * signals.grid.shape[1] * signals.shape[2] * np.cumsum(signals.labels.spans(some)[1])
    held = HeldSignals.of(
        signals, np.sort(some[: max(2, np.searchsorted(sizes, min(SHUFFLED_BYTES, experiment.memory // 8)))])
    )

    def score() -> float:
        data = Data(held, task, experiment.machine, "The report")
        return task.score(learner.predictions(data, held.split("all")), held.targets)

    whole = score()
    for name, is_extra, channels in _groups(signals):
        values = held.extras if is_extra else held.values
        assert values is not None
        kept = values[..., channels]
        values[..., channels] = kept[random.permutation(len(kept))]
        yield name, task.sign * (whole - score())
        values[..., channels] = kept


def _groups(signals: Signals) -> Iterator[tuple[str, bool, list[int]]]:
    """Each column's name, whether it is among the whole-graph values, and its channels there. The likeliest lead."""
    schema, start = signals.schema, 0
    for voice in signals.voices:
        if voice.name != "features":
            names = {"labels": "labels nearby", "structure": "degree", "echo": "echo (rings)"}
            yield names.get(voice.name, voice.name), False, list(range(start, start + voice.channels))
        start += voice.channels
    extras = {name: place for place, name in enumerate(schema.extra_channels)}
    morgan = [name for name in schema.descriptors if name.startswith("morgan")]
    others = schema.descriptors[: len(schema.descriptors) - len(morgan)]
    whole = {"RDKit's descriptors": others, "Morgan counts": morgan} | {c.name: c.channels for c in schema.extras}
    yield from ((name, True, [extras[each] for each in own]) for name, own in whole.items() if own)
    places = {name: place for place, name in enumerate(signals.channels)}
    if projected := [column.name for column in schema.columns if not set(column.channels) <= places.keys()]:
        yield " and ".join(projected[:3]), False, list(range(signals.spec.settings.channels or 0))
    for column in schema.columns:
        if column.name not in projected:
            yield column.name, False, [places[name] for name in column.channels]
    for column in schema.edge_columns:
        yield f"{column.name} of the edges", False, [places[name] for name in _folded(column) if name in places]


def _folded(column: Column) -> list[str]:
    sides, ends = ("in", "out", "edges"), ("", ":sum", ":mean")
    return [f"{side}:{name}{end}" for side in sides for name in column.channels for end in ends]
