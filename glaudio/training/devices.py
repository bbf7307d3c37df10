"""Choosing a device, and moving data to it without stalling it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glaudio.errors import GLAudioError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def device_named(name: str) -> torch.device:
    name = str(name).strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if (name + ":0" if name == "cuda" else name) not in present:
        raise GLAudioError(f"There is no device {name!r} here. Pass --device {' or '.join(present)}.")
    return torch.device(name)


def room_on(device: torch.device, host_share: int) -> int:
    """Bytes that one split may occupy: its share of ``--memory``, or a quarter of what a GPU has free."""
    return torch.cuda.mem_get_info(device)[0] // 4 if device.type == "cuda" else host_share


def upload(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@contextmanager
def side_stream(device: torch.device) -> Iterator[None]:
    """Queue this block's CUDA work beside the training step's, and wait for it alone."""
    if device.type != "cuda":
        yield
        return
    stream = torch.cuda.Stream(device)
    with torch.cuda.stream(stream):
        yield
    stream.synchronize()


def keep_freed_pages() -> None:
    """Ask glibc not to return each step's activations to the system, only to fault them in again.

    Those faults can take half of a CPU step. The setting lasts for the rest of the process.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 1 << 27) or mallopt(M_MMAP_THRESHOLD, 1 << 25)  # Older releases stop at 32 MB.
        mallopt(M_TRIM_THRESHOLD, 1 << 28)
