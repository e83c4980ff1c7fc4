"""Exact matrix products of bytes, for networks that must be fast. dense.py is the precise kind.

An input is 128 + 127 x, for x from −1 to 1. A weight has seven bits, so that two products fit into
the 16 bits that AVX2 gives them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from fewbits.kernels.dense import LIMIT, aligned
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.simd import passes
from fewbits.kernels.vector import WIDTH, Vector, load, spread, store
from fewbits.modelfile import ModelFile
from fewbits.units import NARROW_INPUT, NARROW_OUTPUT, SCALE_BITS

ZERO, PEAK = 128, 63
TILE = 4 * WIDTH  # outputs computed together
FIRST_WEIGHT, FIRST_OUTPUT, QUADS, TILES = range(4)  # columns of Matrices.layout; fours of inputs
_CONFIG: Any = numba.config
_ALL = slice(None)
_I32 = ir.IntType(32)
_BYTES, _WORDS = ir.VectorType(ir.IntType(8), TILE), ir.VectorType(_I32, WIDTH)


class Matrices(NamedTuple):
    weights: np.ndarray  # int8, for each matrix [tiles, quads, TILE, 4]
    scales: np.ndarray  # float32, one for each output
    biases: np.ndarray  # float32, less what the inputs' ZERO adds
    layout: np.ndarray  # int64 [matrices, 4]


def read_matrices(
    model: ModelFile, shapes: Sequence[tuple[str, int, int]], rows: np.ndarray | slice = _ALL
) -> Matrices:
    """Checks and packs these rows of those given as (name, outputs, inputs), in multiples of TILE
    and of 4."""
    weights, scales, biases, layout = list[np.ndarray](), list[np.ndarray](), [], []
    for name, outputs, inputs in shapes:
        weight = model.integers(f"{name}.weight", (outputs, inputs), -PEAK, PEAK, np.int8)[rows]
        quads = weight.view(np.int32).reshape(-1, TILE, inputs // 4)
        layout.append((sum(map(len, weights)), sum(map(len, scales)), inputs // 4, len(quads)))
        weights.append(quads.swapaxes(1, 2).ravel().view(np.int8))
        scale = model.integers(f"{name}.scale", (outputs,), 0, 2**31 - 1)[rows] / 2**SCALE_BITS
        bias = model.integers(f"{name}.bias", (outputs,), -LIMIT, LIMIT)[rows]
        scales.append(scale / NARROW_OUTPUT)
        biases.append((bias - scale * (ZERO * weight.sum(1, np.int32))) / NARROW_OUTPUT)
    return Matrices(
        aligned(np.concatenate(weights)),
        aligned(np.concatenate(scales, dtype=np.float32)),
        aligned(np.concatenate(biases, dtype=np.float32)),
        np.array(layout, np.int64),
    )


def _add_pairs(builder: Any, values: Any) -> Any:
    count = values.type.count
    places = (ir.VectorType(_I32, count // 2)(list(range(first, count, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(values, values, each) for each in places))


def _add_quads(builder: Any, features: str, sums: Any, x: Any, weights: Any) -> Any:
    """sums + uint8[64] × int8[64], adding neighbours in fours. LLVM finds neither instruction."""

    def call(name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in args])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        return builder.call(function, args)

    def pick(a: Any, b: Any, first: int, count: int) -> Any:
        places = ir.VectorType(_I32, count)(list(range(first, first + count)))
        return builder.shuffle_vector(a, b, places)

    if "+avx512vnni" in features:
        return call("avx512.vpdpbusd.512", _WORDS, sums, x, builder.bitcast(weights, _WORDS))
    x = builder.bitcast(x, _BYTES)
    if "+avx2" in features:
        shorts, halves = ir.VectorType(ir.IntType(16), WIDTH), []
        for first in (0, TILE // 2):
            sides = (pick(each, each, first, TILE // 2) for each in (x, weights))
            pairs = call("avx2.pmadd.ub.sw", shorts, *sides)
            ones = shorts([1] * WIDTH)
            halves.append(call("avx2.pmadd.wd", ir.VectorType(_I32, WIDTH // 2), pairs, ones))
        return builder.add(sums, pick(halves[0], halves[1], 0, WIDTH))
    shorts = ir.VectorType(ir.IntType(16), TILE)
    pairs = _add_pairs(builder, builder.mul(builder.zext(x, shorts), builder.sext(weights, shorts)))
    return builder.add(sums, _add_pairs(builder, builder.sext(pairs, ir.VectorType(_I32, 32))))


def _tile_product(lanes: int) -> Callable[..., None]:
    """sums[:lanes, at : at + TILE] = x[:lanes, first:][:, : 4 * quads] @ tile"""

    def plain(
        tile: np.ndarray, quads: int, x: np.ndarray, first: int, sums: np.ndarray, at: int
    ) -> None:
        matrix = tile[: quads * TILE * 4].reshape(quads, TILE, 4).swapaxes(1, 2).reshape(-1, TILE)
        sums[:lanes, at : at + TILE] = (
            x[:lanes, first : first + 4 * quads].astype(np.int32) @ matrix
        )

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile, x, sums = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 4)
        )
        features, number = context.codegen().magic_tuple()[2], args[1].type
        x_stride, sums_stride = (builder.extract_value(each.shape, 1) for each in (x, sums))

        def address(array: Any, kind: Any, size: int, *terms: tuple[Any, int]) -> Any:
            at = number(0)
            for count, step in terms:
                at = builder.add(at, builder.mul(count, number(step)))
            if _CONFIG.BOUNDSCHECK:  # Numba checks only the indexing that it writes itself.
                last = builder.add(at, number(size - 1))
                cgutils.do_boundscheck(context, builder, last, array.nitems)
            return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())

        for places in passes(features, lanes, TILE // WIDTH):
            totals = {place: cgutils.alloca_once_value(builder, _WORDS(None)) for place in places}
            with cgutils.for_range(builder, args[1]) as loop:
                for (lane, part), total in totals.items():
                    at = address(tile, _BYTES, TILE, (loop.index, 4 * TILE), (number(part), TILE))
                    inputs = address(x, _I32, 4, (x_stride, lane), (args[3], 1), (loop.index, 4))
                    quad = builder.load(inputs, align=1)
                    first = builder.insert_element(_WORDS(None), quad, _I32(0))
                    spread = builder.shuffle_vector(first, first, _WORDS(None))
                    weights = builder.load(at, align=1)
                    added = _add_quads(builder, features, builder.load(total), spread, weights)
                    builder.store(added, total)
            for (lane, part), total in totals.items():
                terms = (sums_stride, lane), (args[5], 1), (number(part), WIDTH)
                builder.store(builder.load(total), address(sums, _WORDS, WIDTH, *terms), align=4)

    def typed(_: Any, tile: Any, quads: Any, x: Any, first: Any, sums: Any, at: Any) -> Any:
        return types.void(tile, types.intp, x, types.intp, sums, types.intp), generate

    return cast(Callable[..., None], plain if _CONFIG.DISABLE_JIT else intrinsic(typed))


_multiply_one, _multiply_two, _multiply_four = map(_tile_product, (1, 2, 4))


@routine
def multiply(
    matrices: Matrices,
    index: int,
    x: np.ndarray,
    first: int,
    sums: np.ndarray,
    lanes: int,
    backwards: bool,
) -> None:
    """x[:lanes, first:] (uint8) times one matrix, into sums[:lanes] (int32). Going `backwards`
    every other time finds the end of a matrix that is too large for the cache still there."""
    first_weight, _, quads, tiles = matrices.layout[index]
    for number in range(tiles):
        tile = tiles - 1 - number if backwards else number
        weights, lane = matrices.weights[first_weight + tile * quads * TILE * 4 :], 0
        while lane + 4 <= lanes:  # Lanes share each load of the weights.
            _multiply_four(weights, quads, x[lane:], first, sums[lane:], tile * TILE)
            lane += 4
        if lanes & 2:
            _multiply_two(weights, quads, x[lane:], first, sums[lane:], tile * TILE)
        if lanes & 1:
            _multiply_one(weights, quads, x[lanes - 1 :], first, sums[lanes - 1 :], tile * TILE)


@inline
def outputs(matrices: Matrices, first_output: int, sums: np.ndarray, at: int) -> Vector:
    """What one lane's sums, from `at` on, stand for."""
    place = first_output + at
    return load(sums, at) * load(matrices.scales, place) + load(matrices.biases, place)


@inline
def store_inputs(x: np.ndarray, at: int, values: Vector) -> None:
    store(x, at, values * spread(NARROW_INPUT) + spread(ZERO + 0.5))
