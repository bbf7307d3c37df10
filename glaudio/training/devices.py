"""Choosing a device, and moving data to it without stalling it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glaudio.errors import GLAudioError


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
