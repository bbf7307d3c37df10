"""The entry to the settings search, which can be imported without Optuna."""

from typing import Any

from glaudio.errors import require_extra
from glaudio.outputs import AnyPath
from glaudio.recipes import keywords
from glaudio.settings import Fold, Machine, Metric, ModelSettings, TrainingSettings


def tune(
    signals: AnyPath,
    output: AnyPath,
    *,
    trials: int = 30,
    recipe: AnyPath | None = None,
    decoder: str | None = None,
    epochs: int | None = None,
    metric: Metric | None = None,
    seed: int | None = None,
    fold: Fold | None = None,
    memory: int | str | None = None,
    device: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Search until ``trials`` have been run, write the best as the recipe ``output``, and return that recipe.

    Settings in ``recipe`` and ``options`` stay fixed. The first trials are the defaults, so the
    result is never worse than those on validation. Finished trials are kept beside ``output``, in
    a ``.trials`` file, and the same call continues from them.
    """
    options = keywords(locals(), ModelSettings, TrainingSettings, Machine)
    require_extra("optuna", "tune")
    from glaudio.training.search import search

    return search(signals, output, trials, recipe, options)
