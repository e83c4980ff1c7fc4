"""Machine operations that Numba does not find by itself, each with its meaning in plain NumPy.

The LLVM code names no instruction set. On x86 the product becomes pmaddwd or VNNI.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

TILE = 32  # outputs computed together
_WIDTH = 16  # int32 sums in one vector
_CONFIG: Any = numba.config
_I16, _I32 = ir.IntType(16), ir.IntType(32)


def _indices(values: Any) -> Any:
    return ir.Constant(ir.VectorType(_I32, len(values)), list(values))


def passes(features: str, lanes: int, parts: int) -> list[list[tuple[int, int]]]:
    """A tile's vectors of sums, each as its lane and part, in groups that fit into registers."""
    places = [(lane, part) for part in range(parts) for lane in range(lanes)]
    room = 16 if "+avx512f" in features else 4
    return [places[first : first + room] for first in range(0, len(places), room)]


def _multiply_pairs(builder: Any, left: Any, right: Any) -> Any:
    """int16[32] × int16[32] → int32[16], adding neighbours."""
    wide = ir.VectorType(_I32, 2 * _WIDTH)
    products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    even, odd = (_indices(range(first, 2 * _WIDTH, 2)) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in (even, odd)))


def _tile_product(lanes: int) -> Callable[..., None]:
    """sums[:lanes] = x[:lanes, ..., :2 * pairs] @ tile, modulo 2³². x is int16 [lanes, any], or
    [lanes, runs, any] for inputs that lie in several runs, as a convolution's do. The tile is int16
    [runs, pairs, TILE, 2], and sums int32 [lanes, TILE]."""

    def plain(tile: np.ndarray, pairs: int, x: np.ndarray, sums: np.ndarray) -> None:
        rows = x[:lanes, ..., : 2 * pairs].reshape(lanes, -1).astype(np.int32)
        matrix = tile[: rows.shape[1] * TILE].reshape(-1, TILE, 2).swapaxes(1, 2)
        sums[:lanes] = rows @ matrix.reshape(-1, TILE)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile, x, sums = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3)
        )
        halves, words = ir.VectorType(_I16, 2 * _WIDTH), ir.VectorType(_I32, _WIDTH)
        pairs, number, parts = args[1], args[1].type, TILE // _WIDTH
        shape, strides = (cgutils.unpack_tuple(builder, each) for each in (x.shape, x.strides))
        runs = shape[1] if len(shape) == 3 else number(1)

        def address(array: Any, kind: Any, *terms: tuple[Any, Any]) -> Any:
            """Each term is a count, and its step in bytes."""
            pointer = builder.bitcast(array.data, cgutils.voidptr_t)
            for count, step in terms:
                pointer = builder.gep(pointer, [builder.mul(count, step)])
            return builder.bitcast(pointer, kind.as_pointer())

        if _CONFIG.BOUNDSCHECK:  # Numba checks only the indexing that it writes itself.
            for index, size in (
                (builder.mul(builder.mul(runs, pairs), number(2 * TILE)), tile.nitems),
                (builder.mul(pairs, number(2)), shape[-1]),
                (number(lanes), shape[0]),
                (number(lanes * TILE), sums.nitems),
            ):
                cgutils.do_boundscheck(context, builder, builder.sub(index, number(1)), size)

        for places in passes(context.codegen().magic_tuple()[2], lanes, parts):
            totals = {place: cgutils.alloca_once_value(builder, words(None)) for place in places}
            with cgutils.for_range(builder, runs) as run, cgutils.for_range(builder, pairs) as loop:
                row = builder.add(builder.mul(run.index, pairs), loop.index), number(4 * TILE)
                inputs = (run.index, strides[1]), (loop.index, number(4))
                for (lane, part), total in totals.items():
                    at = address(tile, halves, row, (number(part), number(4 * _WIDTH)))
                    pair = address(x, _I32, (number(lane), strides[0]), *inputs)
                    first = builder.insert_element(
                        words(None), builder.load(pair, align=2), _I32(0)
                    )
                    spread = builder.shuffle_vector(first, first, _indices([0] * _WIDTH))
                    products = _multiply_pairs(
                        builder, builder.load(at, align=2), builder.bitcast(spread, halves)
                    )
                    builder.store(builder.add(builder.load(total), products), total)
            for (lane, part), total in totals.items():
                at = address(sums, words, (number(lane * parts + part), number(4 * _WIDTH)))
                builder.store(builder.load(total), at, align=4)

    def typed(_: Any, tile: Any, pairs: Any, x: Any, sums: Any) -> Any:
        return types.void(tile, types.intp, x, sums), generate

    return _choose(plain, typed)


def _prefetch() -> Callable[..., None]:
    """Starts loading array[index] into the cache; it changes no result."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        pointer = builder.bitcast(builder.gep(array.data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])  # read, keep, data

    def typed(_: Any, array: Any, index: Any) -> Any:
        return types.void(array, types.intp), generate

    return _choose(lambda array, index: None, typed)


def _choose(plain: Callable[..., None], typed: Callable[..., Any]) -> Callable[..., None]:
    return plain if _CONFIG.DISABLE_JIT else intrinsic(typed)


multiply_one = _tile_product(1)
multiply_four = _tile_product(4)
multiply_eight = _tile_product(8)
prefetch = _prefetch()
