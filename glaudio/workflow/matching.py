"""Whether a signal file is of the kind that a run was trained on."""

import logging

import numpy as np

from glaudio.errors import GLAudioError, listing
from glaudio.settings import flag
from glaudio.store.spec import SignalSpec

log = logging.getLogger(__name__)

REMEDY = "Pass --like RUN to `glaudio prepare` and `glaudio encode`."


def require_match(trained: SignalSpec, given: SignalSpec) -> None:
    if given.channels != trained.channels:
        differing = sorted(set(given.channels) ^ set(trained.channels))
        detail = listing(differing, 3) if differing else "their order"
        raise GLAudioError(
            f"The signal's {len(given.channels)} channels differ from the run's {len(trained.channels)} "
            f"in {detail}. {REMEDY}"
        )
    if given.schema.extra_channels != trained.schema.extra_channels:
        raise GLAudioError(f"The signal's whole-graph values are not those that the run was trained on. {REMEDY}")
    if given.scaling.projection != trained.scaling.projection:
        raise GLAudioError(f"The signal's components are other singular vectors than the run's. {REMEDY}")
    if len(given.times) != len(trained.times) or not np.allclose(given.times, trained.times, rtol=1e-6, atol=0):
        grids = [f"{spec.settings.steps} steps of {spec.settings.step_size:.6g}" for spec in (given, trained)]
        raise GLAudioError(f"The signal's times are {grids[0]}, and the run's are {grids[1]}. {REMEDY}")
    methods = given.settings.method, trained.settings.method
    decisive = ["laplacian", "shift", "scale", *(["method"] if "hops" in methods else [])]
    if "drop" in (given.settings.remainder, trained.settings.remainder):  # Otherwise any modes give the same wave.
        decisive += ["remainder", "modes"]
    for name in decisive:
        ours, theirs = getattr(given.settings, name), getattr(trained.settings, name)
        if ours != theirs:
            raise GLAudioError(f"The signal has {flag(name)} {ours}, and the run was trained on {theirs}. {REMEDY}")
    if given.schema.level != trained.schema.level:
        raise GLAudioError(
            f"The run scores {trained.schema.level}s, but the signal's items are {given.schema.level}s. {REMEDY}"
        )
    if methods[0] != methods[1]:
        log.warning("The signal was computed by %s, and the run was trained on %s.", *methods)
    if given.scaling != trained.scaling:
        log.warning("The signal was standardised with other statistics than the run's. %s", REMEDY)
