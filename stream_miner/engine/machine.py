"""The three machine instructions that kernels need and numba does not offer."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from stream_miner.engine.arrays import Int64s


@intrinsic
def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def emit(target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
        data = target.make_array(array)(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
        builder.call(function, [address, number(0), number(3), number(1)])  # to read, keep, as data

    return types.void(array, types.int64), emit


# Starts loading array[index] into the cache. Any index is harmless.
prefetch = cast(Callable[[NDArray[Any], int], None], _prefetch)


@intrinsic
def _take_turn(_context: Any, counter: Any) -> Any:
    def emit(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = target.make_array(counter)(target, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), emit


# Adds 1 to counter[0] and returns what it was, which no other thread gets.
take_turn = cast(Callable[[Int64s], int], _take_turn)


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _target, builder, _signature, args: builder.ctpop(args[0])


popcount = cast(Callable[[int], int], _popcount)
