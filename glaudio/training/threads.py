"""Keeping very small jobs on the thread that asked for them."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

FEW_NODES = 128


def threads_for(nodes: int) -> AbstractContextManager[object]:
    """A few nodes gain nothing from a second thread, and on a busy machine each operation would wait for it.

    OpenMP's limit holds for the calling thread alone, whereas `torch.set_num_threads` would reach a server's others.
    """
    if nodes > FEW_NODES or torch.get_num_threads() == 1:
        return nullcontext()
    limit: AbstractContextManager[object] = _openmp().limit(limits=1)
    return limit


@cache
def _openmp() -> ThreadpoolController:
    """Finding the libraries takes milliseconds."""
    return ThreadpoolController().select(user_api="openmp")
