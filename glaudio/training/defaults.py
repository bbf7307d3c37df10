"""The settings that a user leaves open, from the size and kind of the data. No rule reads a label's value."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from glaudio.arithmetic import ceil_div
from glaudio.models import decoders
from glaudio.settings import FOR_THE_RUN, SELECTION, WIDE, ModelSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.training.members import Member, members_of, network_of

SAMPLE_ZERO = "sample 0"
WINDOWS = 10
MOST_SAMPLES = 33
"""The automatic candidates read at most about this many samples, evenly spaced."""


@dataclass(frozen=True)
class Candidate:
    name: str
    model: ModelSettings
    training: TrainingSettings


def spoken(name: str) -> str:
    """A candidate's name in a message."""
    return "features only (no graph)" if name == SAMPLE_ZERO else name


def candidates(
    signals: Signals, train: np.ndarray, model: ModelSettings, training: TrainingSettings
) -> list[Candidate]:
    """The one model that was asked for or, for ``auto``, a few cheap ones to choose among."""
    if model.decoder != "auto":
        return [Candidate(model.decoder, *completed(signals, train, model, training))]
    is_wide = is_wide_signal(signals)
    stride = model.stride if model.stride > 1 or model.samples else ceil_div(signals.shape[1], MOST_SAMPLES)
    available = model.samples or ceil_div(signals.shape[1], stride)
    options: dict[str, dict[str, Any]] = {
        SAMPLE_ZERO: {"decoder": "mlp", "samples": 1},
        "mlp": {"decoder": "mlp", "stride": stride, "samples": min(available, 2) if is_wide else available},
    }
    if signals.schema.level == "node":
        options["window"] = {"decoder": "window"}
        if not is_wide and model.normalize is None:
            options["whitened mlp"] = options["mlp"] | {"normalize": "whiten"}
    return [Candidate(name, *completed(signals, train, model.but(**own), training)) for name, own in options.items()]


def completed(
    signals: Signals, train: np.ndarray, model: ModelSettings, training: TrainingSettings
) -> tuple[ModelSettings, TrainingSettings]:
    if model.decoder != "blend":
        model.forbid(["members"], "unless the decoder is blend")
    if model.decoder == "trees":
        return _for_trees(model, training)
    if model.decoder == "gp":
        _forbid_all_but(("decoder_options", *SELECTION), model, training, "to gp")
        training.forbid(["ensemble"], "to gp, which is the same under every seed")
        return model.filled(windows=WINDOWS), training
    if model.members:
        _forbid_all_but(["members"], model, training, "to a blend whose members have their own settings")
        members = members_of(model, training)
        entries = [Member(*completed(signals, train, *member[:2]), member.share).entry() for member in members]
        return model.but(members=entries), training
    if model.decoder == "blend":
        network, training = completed(signals, train, network_of(model).filled(windows=WINDOWS), training)
        return network.but(decoder="blend", decoder_options=model.decoder_options), training
    nodes = int(signals.labels.spans(train)[1].sum())
    if signals.schema.level == "graph":
        model_defaults, training_defaults = _for_graphs(model.decoder, len(train), nodes)
    elif is_wide_signal(signals):
        model_defaults, training_defaults = _for_wide_nodes(model, nodes)
    else:
        model_defaults, training_defaults = _for_narrow_nodes(model, nodes)
    model = model.filled(**model_defaults).filled(
        width=64, embedding="linear", dropout=0, input_dropout=0, gate=False, head_depth=0
    )
    if not decoders.is_users_own(model.decoder):
        model = model.filled(**decoders.declared(model.decoder))
    return model, training.filled(**training_defaults).filled(optimizer="adamw", schedule="cosine", patience=0, clip=0)


def is_wide_signal(signals: Signals) -> bool:
    """Whether it is a bag of words or the like. Channels from labels and from edges do not make it one."""
    return signals.shape[2] - sum(signals.spec.label_counts) - len(signals.schema.edge_channels) > WIDE


def _for_trees(model: ModelSettings, training: TrainingSettings) -> tuple[ModelSettings, TrainingSettings]:
    """An epoch is a round of boosting. The flags that shape or train a network mean nothing to trees."""
    shared = {"rounds": training.epochs, "rate": training.learning_rate, "patience": training.patience}
    own = ("decoder_options", *SELECTION, "epochs", "learning_rate", "patience", "max_steps")
    _forbid_all_but(own, model, training, "to trees")
    options = {name: value for name, value in shared.items() if value is not None} | model.decoder_options
    return model.but(decoder_options=options).filled(windows=WINDOWS), training


def _forbid_all_but(own: Iterable[str], model: ModelSettings, training: TrainingSettings, reason: str) -> None:
    for settings in (model, training):
        settings.forbid([name for name, _ in settings if name not in ("decoder", *FOR_THE_RUN, *own)], reason)


Defaults = tuple[dict[str, Any], dict[str, Any]]


def _epochs(nodes: int, visits: float, most: int, least: int = 3) -> int:
    """Enough epochs to visit about this many nodes."""
    return int(np.clip(round(visits / max(nodes, 1)), least, most))


def _for_wide_nodes(settings: ModelSettings, nodes: int) -> Defaults:
    """Bags of words have many channels and usually few labels, so they need strong regularisation.

    The penalty is a prior, so it counts for less as labels grow. Whitened inputs are larger, and need more.
    Where an epoch is only a few steps, the MLP's gate needs long ones to close.
    """
    model: dict[str, Any] = {"normalize": "none", "dropout": 0.5, "input_dropout": 0.5}
    decay, rate = min(5e-4, 0.1 / max(nodes, 1)), 0.01
    if settings.decoder == "mlp":
        model |= {"embedding": "separate", "depth": 0, "width": 32, "normalize": "whiten"}
        model |= {"gate": True, "dropout": 0.2, "input_dropout": 0.3}
        decay = min(0.01, 1.5 / max(nodes, 1)) if settings.normalize != "none" else decay
        rate = 0.03 if nodes <= 1000 else rate
    training = {"optimizer": "adam", "learning_rate": rate, "weight_decay": decay, "batch_size": 256}
    return model, training | {"epochs": _epochs(nodes, 2e5, 200)}


def _for_narrow_nodes(settings: ModelSettings, nodes: int) -> Defaults:
    """A signal all but identifies its node, so an MLP memorises labels unless it decays hard.

    Whitening is for tasks that turn on faint detail, which hard decay would erase.
    """
    model: dict[str, Any] = {"normalize": "standard", "dropout": 0.1}
    decay = 0.05
    if settings.decoder == "mlp":
        model["embedding"], decay = "none", decay if settings.normalize == "whiten" else 1.0
    batch_size = int(np.clip(2 ** round(np.log2(max(nodes, 1) / 32)), 32, 1024))
    training = {"learning_rate": 0.005, "weight_decay": decay, "batch_size": batch_size, "clip": 1}
    return model, training | {"epochs": _epochs(nodes, 2e5, 100)}


def _for_graphs(decoder: str, graphs: int, nodes: int) -> Defaults:
    model: dict[str, Any] = {"normalize": "standard", "head_depth": 2}
    if decoder == "mlp":
        model |= {"embedding": "none", "width": 96, "normalize": "whiten"}
    training = {
        "learning_rate": 0.003,
        "weight_decay": 0.05,
        "batch_size": 32 if graphs < 5000 else 64,
        "clip": 1,
    }
    return model, training | {"epochs": _epochs(nodes, 3e6, 150, least=10)}
