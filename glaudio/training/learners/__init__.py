"""Learners: what can be fitted to a signal file.

To add one, write a `Learner` in its own file, and name it in `LEARNERS`. Any other ``--decoder`` is a network's.
"""

import torch
from torch import Tensor

from glaudio.errors import DivergenceError
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Learner, Lesson, under
from glaudio.training.learners.gaussian_process import GaussianProcess
from glaudio.training.learners.mixtures import Blend, Ensemble
from glaudio.training.learners.network import Network
from glaudio.training.learners.trees import Trees

LEARNERS: dict[str, type[Learner]] = {"trees": Trees, "gp": GaussianProcess, "blend": Blend}


def taught(data: Data, lesson: Lesson) -> tuple[Learner, History]:
    """The learner that the lesson describes. One that was finished before is taken from the checkpoints."""
    decoder = lesson.model.decoder
    if decoder == "blend" or lesson.training.ensemble > 1:
        return (Blend if decoder == "blend" else Ensemble).fit(data, lesson)
    if saved := lesson.checkpoint(data, "finished").load():
        return restored(saved["weights"], lesson.model, data.signals.spec), History(saved["rows"], saved["kept"])
    watch = lesson.watch.about(decoder=decoder, fold=lesson.fold, seed=lesson.seed)
    try:
        learner, history = LEARNERS.get(decoder, Network).fit(data, lesson._replace(watch=watch))
    except torch.linalg.LinAlgError:
        remedy = "Use --decoder trees" if decoder == "gp" else "Use --normalize standard, or fewer --samples"
        raise DivergenceError(
            f"A covariance of the signal could not be factorised. {remedy}, or encode with --scale standard."
        ) from None
    if lesson.checkpoints:
        as_run = lesson._replace(training=lesson.training.but(max_steps=history.cut_at or lesson.training.max_steps))
        as_run.checkpoint(data, "finished").save(
            {"weights": learner.save(), "rows": history.rows, "kept": history.kept}
        )
    return learner, history


def restored(weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Learner:
    kind = Ensemble if under("seed0", weights) else LEARNERS.get(settings.decoder, Network)
    return kind.load(weights, settings, spec)
