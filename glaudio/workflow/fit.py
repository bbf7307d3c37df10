"""The entry to `fit`. It checks what it can, and starts the clock, before it imports anything heavy."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glaudio.errors import GLAudioError, require_extra
from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath, claimed, files_among, resolved, resumable
from glaudio.recipes import Request, keywords
from glaudio.settings import (
    FOR_THE_RUN,
    Cluster,
    DataSettings,
    Effort,
    Machine,
    Metric,
    ModelSettings,
    SignalSettings,
    Source,
    SplitKind,
    TaskRequest,
    TrainingSettings,
)
from glaudio.store.run import RECIPE, has_own_recipe, refuse_to_replace_other

if TYPE_CHECKING:
    from glaudio.training.watch import OnEpoch
    from glaudio.workflow.model import Model

log = logging.getLogger(__name__)

SECTIONS = (DataSettings, SignalSettings, ModelSettings, TrainingSettings, Machine, Cluster, Effort)


def fit(
    graph: Graph | AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    recipe: AnyPath | None = None,
    on_epoch: "OnEpoch | None" = None,
    molecules: "Source | None" = None,
    edges: "Source | None" = None,
    nodes: "Source | None" = None,
    target: str | Sequence[str] | None = None,
    task: TaskRequest | None = None,
    id_column: str | None = None,
    smiles_column: str | None = None,
    ignore: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    descriptors: bool | None = None,
    split: SplitKind | None = None,
    folds: int | None = None,
    minutes: float | None = None,
    metric: Metric | None = None,
    balance: bool | None = None,
    ensemble: int | None = None,
    seed: int | None = None,
    memory: int | str | None = None,
    device: str | None = None,
    **options: Any,
) -> "Model":
    """Find a good model for some data within ``minutes``, write it to the run folder ``output``, and return it.

    ``graph`` is a `Graph`, a graph file or a data set's name. Without it, give ``molecules``, or ``edges`` and
    ``nodes``, as paths or DataFrames. The keywords and ``options`` are the flags of the three stages, and those that
    are given stay fixed. ``on_epoch`` is called with each row of each candidate's history, as a dictionary.

    >>> model = glaudio.fit(molecules=frame, target="y", output="run")
    """
    options, started = keywords(locals(), *SECTIONS), time.monotonic()
    if output is None:
        raise GLAudioError("Name the run folder to write, as output.")
    if isinstance(graph, str) and not Path(graph).expanduser().is_file() and not Path(graph).suffix:
        graph, options["dataset"] = None, graph
    request = Request(recipe, options, *SECTIONS)
    if "molecules" in request.given(DataSettings):
        require_extra("rdkit", "molecules")
    machine, cluster, seconds = request[Machine], request[Cluster], 60 * request[Effort].minutes
    signal, learner, run = _wishes(request)
    refuse_to_replace_other(output, graph, *request.given(DataSettings).values())
    kept = resolved(output) / RECIPE
    if kept.exists() and (kept in files_among(recipe) or not has_own_recipe(kept.parent)):
        raise GLAudioError(
            f"The {RECIPE} in {output} is yours, so it is left alone. Move it, or choose another output."
        )

    from glaudio.sources.prepare import asked_data
    from glaudio.training.devices import device_named, explaining_exhaustion
    from glaudio.training.runs import publish
    from glaudio.training.train import LESS_MEMORY
    from glaudio.workflow.audition import Wishes
    from glaudio.workflow.bench import Bench, Clock
    from glaudio.workflow.fitting import draft_fit
    from glaudio.workflow.model import Model
    from glaudio.workflow.wording import report_lines

    device_named(machine.device)
    if graph is None:
        data = asked_data(request, options)
    else:
        data = {
            name: value for name, value in options.items() if name in DataSettings.model_fields and value is not None
        }
        graph = graph if isinstance(graph, Graph) else Graph.open(graph, machine.memory)
    with claimed(output) as folder, resumable(folder) as work, explaining_exhaustion(LESS_MEMORY):
        bench = Bench(work, Clock(started, seconds), machine, cluster, on_epoch)
        if bench.is_resuming:
            log.info("Resuming an earlier attempt.")
        with bench:
            draft = draft_fit(bench, graph, data, Wishes(signal, learner, run))
        publish(draft, folder)
    model = Model(output, learner.get("decoder") if ":" in learner.get("decoder", "") else None, machine)
    for line in report_lines(model.metrics, bool(model.answerer.task.schema.descriptors)):
        log.info(line)
    ours, trivial = model.metrics["runs"][0]["val"], model.metrics["report"]["baseline"]["val"]
    if None not in (ours, trivial) and model.answerer.task.sign * (ours - trivial) <= 0:
        log.warning("On validation it does no better than the trivial baseline. Raise --minutes, or check the columns.")
    log.info(f"Wrote {output}, with its recipe, in {time.monotonic() - started:.0f} s.")
    return model


def _wishes(request: Request) -> tuple[dict[str, Any], dict[str, Any], TrainingSettings]:
    """The user's settings for the signal, for the learners and for the run. ``fold`` is the run's."""
    signal = {name: value for name, value in request.given(SignalSettings).items() if name != "fold"}
    model, training = request[ModelSettings], request[TrainingSettings]
    own = SignalSettings.of(signal)
    if model.decoder in ("auto", "blend"):
        model.forbid(["decoder_options"], "unless you name the --decoder")
    given = {name: getattr(model, name) for name in request.given(ModelSettings)}
    given |= {name: getattr(training, name) for name in request.given(TrainingSettings)}
    run = {"fold": "all" if request.given(DataSettings).get("folds") else 0}
    run |= {name: given.pop(name) for name in FOR_THE_RUN if name in given}
    return {name: getattr(own, name) for name in signal}, given, TrainingSettings.of(run)
