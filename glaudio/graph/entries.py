"""The arrays and attributes of our HDF5 files. Each is written with a checksum, and is not trusted when it is read.

Nothing here holds a whole array unless it returns one. Older files have no checksums, and are read all the same.
"""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash

from glaudio.arithmetic import slices
from glaudio.errors import ALWAYS_ALLOWED, MOST_EXPANSION
from glaudio.spill import mapped

TEXT = np.dtypes.StringDType()
CHECKSUM, CHECKSUMS = "checksum", "attribute_checksums"
BLOCK = 1 << 17
"""Values at a time."""


class UnreadableError(ValueError):
    """An entry that is not damaged, but is stored in a way that is not read."""


def parts(array: Any) -> Iterator[tuple[Any, np.ndarray]]:
    """The index and the values of some rows at a time, of an array or a data set."""
    rows = slices(len(array), max(1, BLOCK // max(1, math.prod(array.shape[1:])))) if array.shape else [()]
    is_stored_text = isinstance(array, h5py.Dataset) and array.dtype.kind in "OS"
    source = array.astype(TEXT) if is_stored_text else array
    return ((index, np.asarray(source[index], TEXT if is_stored_text else None)) for index in rows)


def _bytes_of(values: np.ndarray) -> Any:
    if values.dtype.kind in "TU":
        return "\0".join([*values.ravel().tolist(), ""]).encode()
    return np.ascontiguousarray(values, values.dtype.newbyteorder("<")).ravel().data


def checksum_of(array: Any) -> str:
    digest = xxhash.xxh3_64()
    for _, values in parts(array):
        digest.update(_bytes_of(values))
    return digest.hexdigest()


def write(file: h5py.Group, name: str, array: Any) -> None:
    array = np.array(array, TEXT) if isinstance(array, str) else array
    is_text, digest = array.dtype.kind in "TUO", xxhash.xxh3_64()
    stored = file.create_dataset(name, array.shape, h5py.string_dtype() if is_text else array.dtype)
    for index, values in parts(array):
        stored[index] = values = values.astype(TEXT) if is_text else values
        digest.update(_bytes_of(values))
    stored.attrs[CHECKSUM] = np.bytes_(digest.hexdigest())


def write_attributes(file: h5py.File, attributes: Mapping[str, Any]) -> None:
    file.attrs.update(attributes)
    file.attrs[CHECKSUMS] = np.bytes_(json.dumps({name: _attribute_checksum(file, name) for name in attributes}))


def _attribute_checksum(file: h5py.File, name: str) -> str:
    return xxhash.xxh32_hexdigest(json.dumps(np.asarray(file.attrs[name]).tolist()).encode())


def check_attributes(file: h5py.File) -> None:
    for name, checksum in json.loads(file.attrs.get(CHECKSUMS, "{}")).items():
        if name not in file.attrs or _attribute_checksum(file, name) != checksum:
            raise ValueError(f"the attribute {name} fails its checksum")


def check(found: h5py.Dataset, values: np.ndarray | None = None) -> None:
    """Hold a data set to its checksum. ``values`` saves reading it again."""
    if CHECKSUM in found.attrs and found.attrs[CHECKSUM] != checksum_of(found if values is None else values).encode():
        raise ValueError(f"{found.name} fails its checksum")


def unchecked(file: h5py.File, checks: bool = True) -> list[str]:
    """The entries that have no checksum. It ``checks`` the others."""
    names = [] if CHECKSUMS in file.attrs else ["the attributes"]

    def visit(name: str, found: Any) -> None:
        if isinstance(found, h5py.Dataset):
            if checks:
                check(found)
            names.extend([] if CHECKSUM in found.attrs else [f"/{name}"])

    file.visititems(visit)
    return names


def is_filtered(found: h5py.Dataset) -> bool:
    return bool(found.id.get_create_plist().get_nfilters())


def dataset(file: h5py.File, name: str, kinds: str, shape: tuple[int | None, ...]) -> h5py.Dataset:
    """The data set ``name``, once its type and shape fit and the file really holds its values."""
    if not isinstance(file.get(name, getlink=True), h5py.HardLink) or not isinstance(file[name], h5py.Dataset):
        raise ValueError(f"/{name} is missing")
    found = file[name]
    fits = found.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, found.shape, strict=True))
    if not fits or found.dtype.kind not in kinds:
        wanted = tuple("any" if length is None else length for length in shape)
        raise ValueError(f"/{name} is {found.dtype} of shape {found.shape}, where the shape should be {wanted}")
    if found.id.get_create_plist().get_external_count() or found.is_virtual:
        raise UnreadableError(f"/{name} is stored elsewhere. Copy its values into the file")
    if is_filtered(found):
        unpacked = found.dtype.itemsize * max(found.size, math.prod(found.chunks))
        if unpacked > max(ALWAYS_ALLOWED, MOST_EXPANSION * file.id.get_filesize()):
            raise UnreadableError(
                f"/{name} is compressed to under 1/{MOST_EXPANSION} of its size, which is the limit. "
                "Unpack it with `h5repack -f NONE`"
            )
    elif found.nbytes > min(found.id.get_storage_size(), file.id.get_filesize()):
        raise ValueError(f"/{name} claims shape {found.shape}, which is more than the file holds")
    return found


def read_array(file: h5py.File, name: str, dtype: Any, *shape: int | None, is_mapped: bool = False) -> np.ndarray:
    """``dtype`` may be ``None`` for integers of any size. An array that ``is_mapped`` stays on disk, if it can."""
    found = dataset(file, name, "fiu" if dtype and np.dtype(dtype).kind == "f" else "iu", shape)
    place = found.id.get_offset() if is_mapped else None
    if place is None or not found.size:
        values = np.asarray(found[()])
    else:
        values = np.ndarray(found.shape, found.dtype, mapped(Path(file.filename)), place)
    check(found, values)
    dtype = dtype or found.dtype.type
    return values.astype(dtype, copy=False).view(dtype)  # h5py's own equal type would keep NumPy off its fast paths.


def read_text(file: h5py.File, name: str, *shape: int | None, is_mapped: bool = False) -> Any:
    """An array of text. One that ``is_mapped`` is a view of the open file, which can only be sliced."""
    found = dataset(file, name, "OS", shape)
    values = None if is_mapped else np.asarray(found.astype(TEXT)[()], dtype=TEXT)
    check(found, values)
    return found.astype(TEXT) if values is None else values
