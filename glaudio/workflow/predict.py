"""The commands that use a trained run: `predict` and `evaluate`."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from glaudio.errors import GLAudioError, counted
from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath, exported, require_replaceable, resolved
from glaudio.recipes import keywords
from glaudio.settings import TABLES, DataSettings, Source
from glaudio.workflow.model import load
from glaudio.workflow.sheets import ARRAY, Sheet, Vectors, predictions_kind

log = logging.getLogger(__name__)


def predict(
    run: AnyPath,
    signals: Graph | AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    split: str = "all",
    fold: int | None = None,
    decoder: str | None = None,
    embeddings: AnyPath | None = None,
    molecules: "Source | Sequence[str] | None" = None,
    edges: "Source | None" = None,
    nodes: "Source | None" = None,
    memory: int | str | None = None,
    device: str | None = None,
    **options: Any,
) -> Path:
    """Write the run's predictions to the CSV file ``output``, and their ``embeddings`` to a ``.npy`` file.

    ``signals`` is a signal file, a graph or a data set's name. Without it, the keywords and ``options`` name the
    user's files, as for `glaudio.prepare`. ``split`` is train, val, test or all, in ``fold``, which defaults to the
    run's own. ``decoder`` repeats ``my_module:MyClass`` for a run that was trained with it.
    """
    options = keywords({"molecules": molecules, "edges": edges, "nodes": nodes, "options": options}, DataSettings)
    if output is None:
        raise GLAudioError("Name the output file. For a DataFrame, call `glaudio.load(run).predict`.")
    model = load(run, decoder=decoder, memory=memory, device=device)
    answerer, unread, inputs = model.answerer, 0, [signals, *(options.get(name) for name in TABLES)]
    if embeddings is not None and resolved(embeddings) == resolved(output):
        raise GLAudioError("The predictions and the embeddings need a file each. Choose another --embeddings.")
    with ExitStack() as stack:
        partial = stack.enter_context(exported(output, predictions_kind(answerer), inputs))
        stream = stack.enter_context(partial.open("w", newline="", encoding="utf-8"))
        sheet, vectors = Sheet(stream, answerer.task.schema.task != "regression"), None
        if embeddings is not None:
            vectors = Vectors(stack.enter_context(stack.enter_context(exported(embeddings, ARRAY, inputs)).open("wb")))
        for answers in model.answers(signals, options, split, fold, embeds=vectors is not None):
            if not sheet.rows:
                require_replaceable(output, predictions_kind(answerer, list(answers.given())))
            sheet.add(answers.given(), answerer.columns(answers))
            unread += int((answers.batch.items[answers.rows] < 0).sum())
            if vectors:
                vectors.add(len(answers.predictions), answers.embeddings)
        if vectors:
            vectors.write_header()
    if unread:
        log.warning(f"No valid molecule, and so no prediction, in {counted(unread, 'row')}. 'reason' says why.")
    log.info(f"Wrote {counted(sheet.rows - unread, 'prediction')} to {output}.")
    return Path(output)


def evaluate(
    run: AnyPath,
    signals: Graph | AnyPath | None = None,
    *,
    split: str = "all",
    fold: int | None = None,
    decoder: str | None = None,
    molecules: "Source | Sequence[str] | None" = None,
    edges: "Source | None" = None,
    nodes: "Source | None" = None,
    memory: int | str | None = None,
    device: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score the run on labelled data, for each target and each class. The arguments are those of `predict`."""
    model = load(run, decoder=decoder, memory=memory, device=device)
    return model.evaluate(signals, molecules=molecules, edges=edges, nodes=nodes, split=split, fold=fold, **options)
