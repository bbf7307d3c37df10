"""Learners: what can be fitted to a signal file.

To add one, write a `Learner` in its own file, and name it in `LEARNERS`. Any other ``--decoder`` is a network's.
"""

from glaudio.training.learners.base import Learner
from glaudio.training.learners.blend import Blend
from glaudio.training.learners.network import Network
from glaudio.training.learners.trees import Trees

LEARNERS: dict[str, type[Learner]] = {"trees": Trees, "blend": Blend}


def learner_for(decoder: str) -> type[Learner]:
    return LEARNERS.get(decoder, Network)
