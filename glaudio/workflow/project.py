"""`glaudio init`: a DVC project for a user's own data."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from glaudio.errors import GLAudioError, listing, require_extra
from glaudio.outputs import AnyPath, staged
from glaudio.recipes import Request, keywords, write_recipe
from glaudio.settings import RECIPE_SECTIONS, TABLES, DataSettings, Source

log = logging.getLogger(__name__)

PARAMS, STAGES = "params.yaml", "dvc.yaml"
GRAPH, SIGNALS, RUN = "outputs/graph.h5", "outputs/signals.h5", "outputs/run"
COMMENT = """The keys are the flags of `glaudio prepare`, `encode` and `train`. An empty one has its default.
`dvc repro` rebuilds what a change touches. To start from what `glaudio fit` chose, copy its recipe.yaml over this."""
SHOWN = {
    "signal": ("method", "steps", "step_size", "laplacian", "scale", "play_labels"),
    "model": ("decoder", "width", "depth", "dropout", "windows"),
    "training": ("epochs", "learning_rate", "weight_decay", "metric", "seed"),
}
"""`dvc exp run --set-param` changes only the keys that are there."""


def init(
    folder: AnyPath,
    dataset: str | None = None,
    *,
    recipe: AnyPath | None = None,
    molecules: "Source | None" = None,
    edges: "Source | None" = None,
    nodes: "Source | None" = None,
    target: str | Sequence[str] | None = None,
    **options: Any,
) -> Path:
    """Write ``params.yaml`` and ``dvc.yaml`` in ``folder``, for the files that `glaudio.prepare` would be given.

    The tables stay where they are, and nothing in the folder is overwritten.
    """
    options = keywords(locals(), DataSettings)
    request, home = Request(recipe, options, *RECIPE_SECTIONS.values()), Path(folder).expanduser().resolve()
    require_extra("dvc", "pipeline")
    if home.exists() and not home.is_dir():
        raise GLAudioError(f"{folder} is not a folder, so it is left alone. Choose another.")
    if taken := [name for name in (PARAMS, STAGES, GRAPH, SIGNALS, RUN) if os.path.lexists(home / name)]:
        raise GLAudioError(f"{folder} already has {listing(taken)}, and nothing is overwritten. Choose another folder.")
    sections = _sections(request, options, home)
    _start_dvc(home)
    _keep_out_of_git((home / GRAPH).parent)
    with staged(home / PARAMS) as params, staged(home / STAGES) as stages:
        write_recipe(params, sections, COMMENT)
        YAML().dump({"stages": _stages(sections["data"])}, stages)
    log.info(f"Wrote {PARAMS} and {STAGES} in {folder}. Run `dvc repro` there.")
    return home


def _sections(request: Request, options: dict[str, Any], home: Path) -> dict[str, dict[str, Any]]:
    """The recipe, once the data has been read by it."""
    from glaudio.sources.prepare import asked_data, prepare

    data = asked_data(request, options)
    if any(hasattr(value, "shape") for _, value in DataSettings.of(data)):
        raise GLAudioError("DVC tracks files. Save each table, and pass its path.")
    if "dataset" not in data:
        data = {"guess_columns": True} | data
    elif (kept := DataSettings.of(data).data_dir).exists():  # It is not downloaded again.
        data["data_dir"] = kept
    paths: dict[str, Any] = {
        name: _found(Path(data[name]).expanduser(), home) for name in (*TABLES, "data_dir") if name in data
    }
    schema = prepare(**data | paths).schema
    if schema.task == "none":
        raise GLAudioError("There is nothing to predict. Name a column with --target.")
    sections = {
        "data": DataSettings.of(data).changes() | {name: _seen_from(home, path) for name, path in paths.items()}
    }
    for name, shown in SHOWN.items():
        settings = request[RECIPE_SECTIONS[name]]
        sections[name] = {key: getattr(settings, key) for key in shown} | settings.changes()
    if schema.level == "graph" and not request.given(RECIPE_SECTIONS["model"]).keys() | (
        request.given(RECIPE_SECTIONS["training"]).keys() - {"seed", "metric"}
    ):
        sections["model"]["decoder"] = "trees"  # On small collections, much quicker than a network and no worse.
    return sections


def _found(path: Path, home: Path) -> Path:
    """A table may be named from the project's folder too."""
    return home / path if not path.exists() and (home / path).exists() else path


def _seen_from(home: Path, path: Path) -> str:
    """Relative within the project, so that it can be moved. A link is kept, since DVC's cache makes them."""
    whole = path.parent.resolve() / path.name
    return (whole.relative_to(home) if whole.is_relative_to(home) else whole).as_posix()


def _stages(data: dict[str, Any]) -> dict[str, Any]:
    """Only the recipe holds the user's own words, so no shell reads them."""
    return {
        "prepare": {
            "cmd": f"glaudio prepare --recipe {PARAMS} -o {GRAPH}",
            "deps": [f"${{data.{name}}}" for name in TABLES if name in data],
            "params": ["data"],
            "outs": [GRAPH],
        },
        "encode": {
            "cmd": f"glaudio encode {GRAPH} --recipe {PARAMS} -o {SIGNALS}",
            "deps": [GRAPH],
            "params": ["signal"],
            "outs": [SIGNALS],
        },
        "train": {
            "cmd": f"glaudio train {SIGNALS} --recipe {PARAMS} -o {RUN}",
            "deps": [SIGNALS],
            "params": ["model", "training"],
            "outs": [f"{RUN}/{name}" for name in ("run.json", "weights.safetensors", "held_out.safetensors")],
            "metrics": [f"{RUN}/metrics.json"],
            "plots": [{f"{RUN}/history.csv": {"x": "epoch", "y": "val"}}],
        },
    }


def _start_dvc(home: Path) -> None:
    """What `dvc init` makes, without staging anything in Git. A DVC project that is there keeps its settings."""
    if (home / ".dvc").exists():
        return
    (home / ".dvc").mkdir(parents=True)
    (home / ".dvc/config").write_text("[core]\n    analytics = false\n    check_update = false\n")
    (home / ".dvc/.gitignore").write_text("/config.local\n/tmp\n/cache\n")
    if not any((folder / ".git").exists() for folder in (home, *home.parents)):
        (home / ".dvc/config.local").write_text("[core]\n    no_scm = true\n")
        log.info("The folder is not in Git. For `dvc exp run`, run `git init` there and delete .dvc/config.local.")


def _keep_out_of_git(outputs: Path) -> None:
    """DVC does this only for what it builds within Git, and refuses an output that Git has since been given."""
    outputs.mkdir(exist_ok=True)
    with (outputs / ".gitignore").open("a", encoding="utf-8") as stream:
        stream.writelines(f"\n/{Path(output).name}" for output in (GRAPH, SIGNALS, RUN))
        stream.write("\n")
