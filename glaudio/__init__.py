"""Graph learning on precomputed wave signals.

The names in ``__all__`` are the public interface. Each is imported on first use, so that
encoding never loads torch and training never loads dask.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glaudio.encoding.encode import encode
    from glaudio.encoding.transform import WaveTransform
    from glaudio.errors import GLAudioError
    from glaudio.graph.graph import Graph
    from glaudio.sources.prepare import prepare
    from glaudio.store.reader import open
    from glaudio.training.dataset import SignalDataset
    from glaudio.training.train import train
    from glaudio.training.tune import tune
    from glaudio.views.compare import compare
    from glaudio.waves import theory
    from glaudio.workflow.fit import fit
    from glaudio.workflow.model import Model, load
    from glaudio.workflow.predict import evaluate, predict
    from glaudio.workflow.project import init

__version__ = "0.1.0"
__all__ = [
    "GLAudioError",
    "Graph",
    "Model",
    "SignalDataset",
    "WaveTransform",
    "compare",
    "encode",
    "evaluate",
    "fit",
    "init",
    "load",
    "open",
    "predict",
    "prepare",
    "theory",
    "train",
    "tune",
]

_HOMES = {
    "GLAudioError": "errors",
    "Graph": "graph.graph",
    "Model": "workflow.model",
    "SignalDataset": "training.dataset",
    "WaveTransform": "encoding.transform",
    "compare": "views.compare",
    "encode": "encoding.encode",
    "evaluate": "workflow.predict",
    "fit": "workflow.fit",
    "init": "workflow.project",
    "load": "workflow.model",
    "open": "store.reader",
    "predict": "workflow.predict",
    "prepare": "sources.prepare",
    "train": "training.train",
    "tune": "training.tune",
}


def __getattr__(name: str) -> Any:
    if name == "theory":
        return import_module("glaudio.waves.theory")
    if name not in _HOMES:
        raise AttributeError(f"module 'glaudio' has no attribute {name!r}")
    return getattr(import_module(f"glaudio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
