"""A blend's members, as a recipe lists them: each is one mapping of model settings, training settings and a share."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from glaudio.errors import GLAudioError
from glaudio.models import decoders
from glaudio.recipes import Request
from glaudio.settings import FOR_THE_RUN, ModelSettings, TrainingSettings


class Member(NamedTuple):
    model: ModelSettings
    training: TrainingSettings
    share: float = 1.0

    @classmethod
    def of(cls, entry: Mapping[str, Any], run: TrainingSettings) -> Self:
        """It takes the settings that hold `FOR_THE_RUN` from ``run``."""
        own = {name: value for name, value in entry.items() if name != "share"}
        share, request = entry.get("share", 1), Request(None, own, ModelSettings, TrainingSettings)
        if not isinstance(share, int | float) or not 0 < share < math.inf:
            raise GLAudioError(f"A member's share cannot be {share!r}. Give a positive number.")
        if shared := [name for name in FOR_THE_RUN if name in own]:
            raise GLAudioError(f"A member cannot have its own {shared[0]}. Set it under 'training'.")
        model, for_run = request[ModelSettings], {name: getattr(run, name) for name in FOR_THE_RUN}
        training = request[TrainingSettings].but(**for_run)
        return cls(model, training.but(ensemble=1) if model.decoder == "gp" else training, share)

    def entry(self) -> dict[str, Any]:
        own = {name: value for name, value in self.training.changes().items() if name not in FOR_THE_RUN}
        return self.model.changes() | own | {"share": self.share}


def members_of(model: ModelSettings, training: TrainingSettings) -> list[Member]:
    members = [Member.of(entry, training) for entry in model.members]
    for member in members:
        if member.model.decoder in ("auto", "blend") or decoders.is_users_own(member.model.decoder):
            raise GLAudioError(f"A member's decoder cannot be {member.model.decoder}. Name a built-in one.")
    return members


def network_of(blend: ModelSettings) -> ModelSettings:
    """A blend that lists no members is an MLP and trees on the same windows. Its options are the trees'."""
    return blend.but(decoder="mlp", decoder_options={})
