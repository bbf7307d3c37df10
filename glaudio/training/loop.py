"""The training loop. It is given training and validation targets, and never sees any others."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from glaudio.arithmetic import ceil_div
from glaudio.errors import DivergenceError
from glaudio.settings import TrainingSettings
from glaudio.training.checkpoints import Checkpoint
from glaudio.training.consistency import Unlabelled, consistency_loss
from glaudio.training.devices import upload
from glaudio.training.feed import Feed, Piece
from glaudio.training.predictor import Predictor
from glaudio.training.watch import Watch

log = logging.getLogger(__name__)

WARM_UP = 0.03
"""The share of the steps over which the cosine schedule rises to its peak."""
RAMP = 0.3
"""The share of the epochs over which the consistency loss comes in. At full weight from the start, classes merge."""


@dataclass
class Progress:
    """All that the loop carries from epoch to epoch, besides the weights and the optimisers."""

    history: list[dict[str, float]] = field(default_factory=list)
    kept: dict[str, Tensor] = field(default_factory=dict)
    kept_epoch: int = 0
    best: tuple[float, float] = (-math.inf, -math.inf)
    best_epoch: int = 0
    steps: int = 0
    cut_at: int | None = None
    """The step after which the time ran out, if it did."""


class Loop:
    """``settings`` must have its defaults filled in. ``targets`` is NaN outside the two labelled feeds."""

    def __init__(
        self,
        predictor: Predictor,
        settings: TrainingSettings,
        targets: np.ndarray,
        train: Feed,
        val: Feed,
        unlabelled: Feed | None,
    ) -> None:
        assert settings.epochs and settings.batch_size and settings.learning_rate
        self.predictor, self.model, self.task = predictor, predictor.model, predictor.task
        self.settings, self.train, self.val, self.unlabelled = settings, train, val, unlabelled
        self.targets, self.standardised = targets, predictor.standardised(targets)
        self.epochs, self.peak_rate = settings.epochs, settings.learning_rate
        self.steps_per_epoch = ceil_div(len(train), settings.batch_size)
        kind = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
        # The fused update refuses complex parameters, which a user's decoder may have.
        can_fuse = all(p.is_floating_point() and (p.is_cpu or p.is_cuda) for p in self.model.parameters())
        self.optimizer = kind(
            self.model.parameters(), self.peak_rate, weight_decay=settings.weight_decay or 0, fused=can_fuse
        )
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer, factor=0.5, patience=settings.plateau_patience, min_lr=settings.min_learning_rate
        )
        self.weights = None
        if settings.balance:
            self.weights = torch.ones(targets.shape)
            self.weights[train.items] = torch.from_numpy(self.task.balancing(targets[train.items])).float()
        self.progress = Progress()

    def run(self, seed: int, checkpoint: Checkpoint, watch: Watch) -> Progress:
        """Train to the end, and leave the kept epoch's weights in the model."""
        parts: dict[str, Any] = {"model": self.model, "optimizer": self.optimizer, "plateau": self.plateau}
        if saved := checkpoint.load():
            for name, part in parts.items():
                part.load_state_dict(saved[name])
            self.progress = Progress(**saved["progress"])
            log.info("Resuming after epoch %d.", len(self.progress.history))
        progress, start = self.progress, len(self.progress.history)
        supply = None
        if self.unlabelled:
            supply = Unlabelled(
                self.unlabelled, self.settings.consistency_batch_size, seed, start * self.steps_per_epoch
            )
        with tqdm(desc=self.model.settings.decoder, total=self.epochs, initial=start, leave=False, disable=None) as bar:
            while not self._is_over():
                epoch = len(progress.history) + 1
                self._review(epoch, self._train(np.random.default_rng([seed, 0, epoch]), supply, watch))
                if checkpoint.is_due and not self._is_over():
                    states = {name: part.state_dict() for name, part in parts.items()}
                    checkpoint.save(states | {"progress": vars(progress)})
                watch.report(progress.history[-1])
                bar.set_postfix({f"val {self.task.metric}": progress.history[-1]["val"]}, refresh=False)
                bar.update()
        self.model.load_state_dict(progress.kept)
        return progress

    def _is_cut(self) -> bool:
        return self.progress.cut_at is not None or self.progress.steps >= (self.settings.max_steps or math.inf)

    def _is_over(self) -> bool:
        done = len(self.progress.history)
        is_stale = 0 < (self.settings.patience or 0) <= done - self.progress.best_epoch
        return done >= self.epochs or is_stale or self._is_cut()

    def _train(self, random: np.random.Generator, supply: Unlabelled | None, watch: Watch) -> float:
        """One pass, and its mean loss. Seeding each epoch by itself is what makes resuming exact."""
        torch.manual_seed(int(random.integers(2**62)))
        self.model.train()
        progress, total, seen = self.progress, torch.zeros((), device=self.train.device), 0
        for piece in self.train.pieces(self.settings.batch_size, random):
            total += self.learn(piece, progress.steps, supply)
            seen += len(piece.items)
            if piece.ends_batch:
                progress.steps += 1
                watch.check_pace(progress.steps, self.steps_per_epoch, self.epochs)
                if watch.is_late():
                    progress.cut_at = progress.steps
                if self._is_cut():
                    break
        return total.item() / seen

    def learn(self, piece: Piece, step: int, supply: Unlabelled | None = None) -> Tensor:
        """Add a piece's gradient, and update the weights if it ends a batch. Nothing here waits for the device."""
        device = self.train.device
        weights = None if self.weights is None else upload(self.weights[piece.items], device)
        loss = self.task.loss(self.predictor(piece), upload(self.standardised[piece.items], device), weights)
        (loss / piece.batch_size).backward()
        if piece.ends_batch:
            if supply:
                supply.each(self._agree)
            if self.settings.clip:
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip)
            if self.settings.schedule == "cosine":
                self.optimizer.param_groups[0]["lr"] = self.peak_rate * cosine(step, self.epochs * self.steps_per_epoch)
            self.optimizer.step()
            self.optimizer.zero_grad()
        return loss.detach()

    def _agree(self, piece: Piece) -> None:
        loss = consistency_loss(self.predictor(piece), self.predictor(piece), self.settings.consistency_temperature)
        weight = self.settings.consistency * min(1, (len(self.progress.history) + 1) / (RAMP * self.epochs))
        (weight * loss / piece.batch_size).backward()

    def _review(self, epoch: int, train_loss: float) -> None:
        """Validate, and keep the weights if they are the best so far. Without a validation split, keep the last."""
        progress, val_loss, score = self.progress, train_loss, math.nan
        if len(self.val):
            outputs = self.predictor.outputs(self.val)
            val_loss = self.task.loss(outputs, self.standardised[self.val.items]).item() / len(self.val)
            score = self.task.score(self.predictor.predictions(outputs), self.targets[self.val.items])
        if not math.isfinite(train_loss + val_loss):
            raise DivergenceError(
                f"The loss became NaN or infinite in epoch {epoch}. Lower --learning-rate or --dt, "
                "clip gradients with --clip 1, or scale the input with --normalize standard."
            )
        rate = self.optimizer.param_groups[0]["lr"]
        progress.history.append(
            {
                "epoch": epoch,
                "train_loss": train_loss,
                "val_loss": val_loss,
                "val": score,
                "learning_rate": rate,
            }
        )
        if self.settings.schedule == "plateau":
            self.plateau.step(val_loss)
        by_loss = self.settings.keep == "lowest-loss" or math.isnan(score)
        merit = (0.0 if by_loss else self.task.sign * score, -val_loss)
        if merit > progress.best:
            progress.best, progress.best_epoch = merit, epoch
        if self.settings.keep == "last" or not len(self.val) or progress.best_epoch == epoch:
            progress.kept = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}
            progress.kept_epoch = epoch


def cosine(step: int, steps: int) -> float:
    """The learning rate's share of its peak."""
    return min(1, (step + 1) / (WARM_UP * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
