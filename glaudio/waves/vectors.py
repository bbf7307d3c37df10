"""The machine code of one step, ``previous = matrix @ current - previous``, made by LLVM for this processor.

A row of the state is one LLVM vector, which the compiler splits into whatever registers it finds.
So a row's sum stays in registers, and every channel is summed in the order of the row's entries,
however many channels there are. In Python the function would read::

    for row in range(rows):
        total = 0                                       # float64
        for run in range(indptr[row], indptr[row + 1], RUN):
            partial = 0                                 # the state's own precision
            for entry in range(run, min(run + RUN, indptr[row + 1])):
                prefetch(current[indices[entry + AHEAD]])
                partial += data[entry] * current[indices[entry]]
            total += partial
        previous[row] = total - previous[row]

A second form only adds each row's entries to ``previous[row]``, for `glaudio.waves.piecewise`.

It is built for one width and precision, which takes a few hundredths of a second, so nothing is
cached on disk.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Lock

import numpy as np
from llvmlite import binding, ir

RUN = 128
"""Entries that are summed before the sum moves to float64. A hub's row then rounds no worse than a short one."""
AHEAD = 64
"""How many entries early a row of the state is fetched. Waiting for those rows is most of a large graph's time."""
CACHE_LINE = 64

INDEX, INT32 = ir.IntType(64), ir.IntType(32)
FLOATS = {4: ir.FloatType(), 8: ir.DoubleType()}
SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5, *[ctypes.c_int64] * 2)

_compiling = Lock()  # LLVM's global context is not safe to share between threads.


class Step:
    """The compiled function, called with ``(indptr, indices, data, current, previous, rows, last entry)``."""

    def __init__(self, lanes: int, dtype: np.dtype, index_type: np.dtype, only_adds: bool) -> None:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            cpu=binding.get_host_cpu_name(), features=binding.get_host_cpu_features().flatten(), opt=3, jit=True
        )
        module = binding.parse_assembly(str(_source(lanes, dtype.itemsize, index_type.itemsize, only_adds)))
        self._engine = binding.create_mcjit_compiler(module, machine)  # It owns the code.
        self._engine.finalize_object()
        self.call: Callable[..., None] = SIGNATURE(self._engine.get_function_address("step"))


_step = cache(Step)


def compiled_step(lanes: int, dtype: np.dtype, index_type: np.dtype, only_adds: bool) -> Callable[..., None]:
    """The step for states of ``lanes`` channels. It takes addresses, and releases the GIL."""
    with _compiling:
        return _step(lanes, dtype, index_type, only_adds).call


@dataclass
class Loop:
    counter: ir.Value
    sum: ir.Value
    """Inside the loop, the sum so far, which the body may replace. After it, the whole sum."""


@contextmanager
def _loop(code: ir.IRBuilder, start: ir.Value, stop: ir.Value, step: int, initial: ir.Value) -> Iterator[Loop]:
    """``for counter in range(start, stop, step)``, carrying a sum from its ``initial`` value."""
    before, (test, body, after) = code.block, (code.append_basic_block() for _ in range(3))
    code.branch(test)
    code.position_at_end(test)
    counter, carried = code.phi(INDEX), code.phi(initial.type)
    counter.add_incoming(start, before)
    carried.add_incoming(initial, before)
    code.cbranch(code.icmp_signed("<", counter, stop), body, after)
    code.position_at_end(body)
    loop = Loop(counter, carried)
    yield loop
    counter.add_incoming(code.add(counter, INDEX(step)), code.block)
    carried.add_incoming(loop.sum, code.block)
    code.branch(test)
    code.position_at_end(after)
    loop.sum = carried


def _source(lanes: int, float_bytes: int, index_bytes: int, only_adds: bool) -> ir.Module:
    number, position = FLOATS[float_bytes], ir.IntType(8 * index_bytes)
    vector, wide_vector = ir.VectorType(number, lanes), ir.VectorType(FLOATS[8], lanes)
    arrays = [kind.as_pointer() for kind in (position, position, number, number, number)]
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [*arrays, INDEX, INDEX]), "step")
    indptr, indices, data, current, previous, count, last_entry = function.args
    code = ir.IRBuilder(function.append_basic_block())

    def index_at(array: ir.Value, place: ir.Value) -> ir.Value:
        return code.sext(code.load(code.gep(array, [place])), INDEX)

    def row_of(state: ir.Value, row: ir.Value) -> ir.Value:
        return code.bitcast(code.gep(state, [code.mul(row, INDEX(lanes))]), vector.as_pointer())

    def lesser(a: ir.Value, b: ir.Value) -> ir.Value:
        return code.select(code.icmp_signed("<", a, b), a, b)

    def in_every_lane(value: ir.Value) -> ir.Value:
        alone = code.insert_element(vector(None), value, INT32(0))
        return code.shuffle_vector(alone, alone, ir.VectorType(INT32, lanes)(None))

    def summed(start: ir.Value, stop: ir.Value, initial: ir.Value) -> ir.Value:
        with _loop(code, start, stop, 1, initial) as entries:
            coming = index_at(indices, lesser(code.add(entries.counter, INDEX(AHEAD)), last_entry))
            _prefetch(code, row_of(current, coming), lanes * float_bytes)
            weight = in_every_lane(code.load(code.gep(data, [entries.counter])))
            neighbour = code.load(row_of(current, index_at(indices, entries.counter)), align=float_bytes)
            # Not a fused multiply-add, so that every processor rounds alike. Memory is the limit anyway.
            entries.sum = code.fadd(entries.sum, code.fmul(weight, neighbour))
        return entries.sum

    with _loop(code, INDEX(0), count, 1, INDEX(0)) as rows:
        start, stop = index_at(indptr, rows.counter), index_at(indptr, code.add(rows.counter, INDEX(1)))
        own = row_of(previous, rows.counter)
        if only_adds:
            result = summed(start, stop, code.load(own, align=float_bytes))
        else:
            with _loop(code, start, stop, RUN, wide_vector(None)) as runs:
                run = summed(runs.counter, lesser(code.add(runs.counter, INDEX(RUN)), stop), vector(None))
                runs.sum = code.fadd(runs.sum, code.fpext(run, wide_vector))
            result = code.fsub(code.fptrunc(runs.sum, vector), code.load(own, align=float_bytes))
        code.store(result, own, align=float_bytes)
    code.ret_void()
    return module


def _prefetch(code: ir.IRBuilder, address: ir.Value, size: int) -> None:
    """Ask for ``size`` bytes to be read into the second-level cache, which can await more lines than the first."""
    bytes_at = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [bytes_at, INT32, INT32, INT32])
    prefetch = code.module.declare_intrinsic("llvm.prefetch", [bytes_at], kind)
    for offset in range(0, size, CACHE_LINE):
        code.call(prefetch, [code.gep(code.bitcast(address, bytes_at), [INDEX(offset)]), INT32(0), INT32(2), INT32(1)])
