"""Taking a public data set's files with care: through the user's proxy, and running nothing that is in them."""

import io
import pickle
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glaudio.errors import GLAudioError

TIMEOUT_SECONDS = 30
ARRAYS = {
    *(("builtins", name) for name in ("list", "dict", "set", "object")),
    *(("__builtin__", name) for name in ("list", "dict", "set", "object")),
    ("collections", "OrderedDict"),
    ("collections", "defaultdict"),
    ("_codecs", "encode"),
    ("copy_reg", "_reconstructor"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    *((f"numpy.{core}.multiarray", name) for core in ("core", "_core") for name in ("_reconstruct", "scalar")),
    *((f"numpy.{core}.numeric", "_frombuffer") for core in ("core", "_core")),
    *((f"scipy.sparse.{module}", "csr_matrix") for module in ("csr", "_csr")),
    ("torch._utils", "_rebuild_tensor_v2"),
}
"""All that the benchmarks' pickles may name."""


class _OnlyArrays(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("torch.storage", "_load_from_bytes"):  # torch's own would load anything.
            return lambda stored: _only_tensors(io.BytesIO(stored))
        if (module, name) not in ARRAYS:
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return super().find_class(module, name)


def _only_tensors(source: Any) -> Any:
    import torch

    return torch.load(source, map_location="cpu", weights_only=True)


def require_only_arrays(raw: Path) -> None:
    """Load every pickle under a restriction, before torch_geometric loads it under none."""
    for path in sorted(raw.iterdir()):
        try:
            if path.suffix == ".pt":
                _only_tensors(path)
            elif path.suffix == ".pickle" or (path.name.startswith("ind.") and path.suffix != ".index"):
                with path.open("rb") as stream:
                    _OnlyArrays(stream, encoding="latin1").load()
        except pickle.UnpicklingError as error:
            raise GLAudioError(
                f"{path.name} is damaged, or holds more than arrays and could run code ({error!s:.100}). Replace it."
            ) from None


def guarded(dataset: Any) -> Any:
    """A torch_geometric data set class that checks its files between downloading and reading them."""

    def process(self: Any) -> None:
        require_only_arrays(Path(self.raw_dir))
        dataset.process(self)

    return type(dataset.__name__, (dataset,), {"process": process})


@contextmanager
def downloading() -> Iterator[None]:
    """urllib heeds ``https_proxy`` and its kin by itself. fsspec, which some of the classes use, has to be told."""
    from fsspec.config import conf

    timeout, before = socket.getdefaulttimeout(), dict(conf)
    socket.setdefaulttimeout(TIMEOUT_SECONDS)
    for scheme in ("http", "https"):
        own = conf.get(scheme, {})
        conf[scheme] = own | {"client_kwargs": {"trust_env": True} | own.get("client_kwargs", {})}
    try:
        yield
    finally:
        socket.setdefaulttimeout(timeout)
        conf.clear()
        conf.update(before)
