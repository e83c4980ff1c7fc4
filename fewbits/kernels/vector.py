"""Sixteen float32 values as one value in a kernel, with +, -, * and /. In plain Python, an array.

Each operation is one of IEEE 754's, in the order written here, so that every machine gives the
same bits. A product and a sum are never fused.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Vector = Any  # float32 [WIDTH]
_CONFIG: Any = numba.config
_I32 = ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(_I32, WIDTH)
_HALVES = 8, 4, 2, 1


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _arithmetic(sign: Any, instruction: str) -> None:
    type_callable(sign)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(sign, _VECTOR, _VECTOR)(lambda _, b, __, args: getattr(b, instruction)(*args))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(getattr(operator, _name), _instruction)
    _arithmetic(getattr(operator, f"i{_name}"), _instruction)


class _Code:
    """Writes the instructions of one operation."""

    def __init__(self, context: Any, builder: Any, kinds: Any) -> None:
        self.context, self.builder, self.kinds = context, builder, kinds

    def pointer(self, array: Any, at: Any, offset: int = 0) -> Any:
        """To array[at + offset], for the operation's first two arguments."""
        context, builder = self.context, self.builder
        array = context.make_array(self.kinds[0])(context, builder, array)
        at = context.cast(builder, at, self.kinds[1], types.intp)
        at = builder.add(at, at.type(offset))
        if _CONFIG.BOUNDSCHECK:  # Numba checks only the indexing that it writes itself.
            for index in (at, builder.add(at, at.type(WIDTH - 1))):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        kind = ir.VectorType(context.get_data_type(self.kinds[0].dtype), WIDTH)
        return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())

    def pick(self, a: Any, b: Any, places: Any) -> Any:
        return self.builder.shuffle_vector(a, b, _WORDS(list(places)))

    def larger(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def fold(self, join: Any, x: Any) -> Any:
        for half in _HALVES:
            x = join(x, self.pick(x, x, (i ^ half for i in range(WIDTH))))
        return x


def _operation(plain: Any, result: Any = _VECTOR) -> Callable[[Any], Callable[..., Any]]:
    """`plain` is the operation's meaning, and the decorated function writes its code."""

    def define(write: Any) -> Callable[..., Any]:
        def typed(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                values = cgutils.unpack_tuple(builder, args[0])
                return write(_Code(context, builder, signature.args[0]), *values)

            return result(StarArgTuple.from_types(kinds)), generate

        return cast(Callable[..., Any], plain if _CONFIG.DISABLE_JIT else intrinsic(typed))

    return define


def _fold(join: Any, x: Vector) -> Vector:
    for half in _HALVES:
        x = join(x, x[..., np.arange(WIDTH) ^ half])
    return x


@_operation(lambda value: np.full(WIDTH, value, np.float32))
def spread(code: _Code, value: Any) -> Any:
    value = code.context.cast(code.builder, value, code.kinds[0], types.float32)
    first = code.builder.insert_element(_FLOATS(None), value, _I32(0))
    return code.pick(first, first, [0] * WIDTH)


@_operation(lambda array, at: array.reshape(-1)[at : at + WIDTH].astype(np.float32))
def load(code: _Code, array: Any, at: Any) -> Any:
    """From float32, int32, int16 or uint8. `at` counts through the whole of a contiguous array."""
    values, kind = code.builder.load(code.pointer(array, at), align=1), code.kinds[0].dtype
    if kind == types.uint8:
        values = code.builder.zext(values, _WORDS)
    return values if kind == types.float32 else code.builder.sitofp(values, _FLOATS)


@_operation(lambda array, at, x: array.put(range(at, at + WIDTH), x), types.void)
def store(code: _Code, array: Any, at: Any, x: Any) -> None:
    """Into integers it drops the fraction, and the rest must fit."""
    pointer, kind = code.pointer(array, at), code.kinds[0].dtype
    if kind != types.float32:
        x = code.builder.fptosi(x, _WORDS)
    if kind.bitwidth < 32:
        x = code.builder.trunc(x, ir.VectorType(ir.IntType(kind.bitwidth), WIDTH))
    code.builder.store(x, pointer, align=1)


@_operation(lambda x, index: x[index], types.float32)
def element(code: _Code, x: Any, index: Any) -> Any:
    return code.builder.extract_element(x, index)


@_operation(lambda x, first: np.append(np.float32(first), x[:-1]))
def shifted(code: _Code, x: Any, first: Any) -> Any:
    """Each value one place on, behind this float32."""
    first = code.builder.insert_element(_FLOATS(None), first, _I32(0))
    return code.pick(x, first, [WIDTH, *range(WIDTH - 1)])


@_operation(np.maximum)
def larger(code: _Code, a: Any, b: Any) -> Any:
    return code.larger(a, b)


@_operation(np.minimum)
def smaller(code: _Code, a: Any, b: Any) -> Any:
    return code.builder.select(code.builder.fcmp_ordered("<", a, b), a, b)


@_operation(lambda x: _fold(np.maximum, x))
def highest(code: _Code, x: Any) -> Any:
    """In every place."""
    return code.fold(code.larger, x)


@_operation(lambda x: _fold(np.add, x))
def total(code: _Code, x: Any) -> Any:
    """In every place."""
    return code.fold(code.builder.fadd, x)


@_operation(lambda a, b: int((a >= b).argmax()), types.int64)
def first_reaching(code: _Code, a: Any, b: Any) -> Any:
    """The first place where a ≥ b. There must be one."""
    bits = code.builder.bitcast(code.builder.fcmp_ordered(">=", a, b), ir.IntType(WIDTH))
    return code.builder.cttz(code.builder.zext(bits, ir.IntType(64)), ir.IntType(1)(0))


@_operation(lambda rows, at, x: _fold(np.add, rows[at:][: WIDTH**2].reshape(-1, WIDTH) * x)[:, 0])
def products(code: _Code, rows: Any, at: Any, x: Any) -> Any:
    """The total of x times each of the 16 vectors from rows[at] on."""
    builder = code.builder
    loaded = (builder.load(code.pointer(rows, at, WIDTH * i), align=4) for i in range(WIDTH))
    parts = [builder.fmul(each, x) for each in loaded]
    for half in _HALVES:  # Two half-summed vectors fit into one.
        sides = [[i for i in range(2 * WIDTH) if i & half == side] for side in (0, half)]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [builder.fadd(*(code.pick(a, b, side) for side in sides)) for a, b in pairs]
    return parts[0]


@_operation(lambda x: np.cumsum(np.trunc(x), dtype=np.float32))
def running_sums(code: _Code, x: Any) -> Any:
    """Of the whole parts. They must stay below 2²⁴."""
    x = code.builder.fptosi(x, _WORDS)
    for step in _HALVES:
        moved = code.pick(x, _WORDS(None), (i - step if i >= step else WIDTH for i in range(WIDTH)))
        x = code.builder.add(x, moved)
    return code.builder.sitofp(x, _FLOATS)


@_operation(lambda x: x.view(np.int32).astype(np.float32))
def bits_of(code: _Code, x: Any) -> Any:
    """Each value's 32 bits, read as a whole number."""
    return code.builder.sitofp(code.builder.bitcast(x, _WORDS), _FLOATS)


@_operation(lambda x: x.astype(np.int32).view(np.float32))
def from_bits(code: _Code, x: Any) -> Any:
    return code.builder.bitcast(code.builder.fptosi(x, _WORDS), _FLOATS)


@_operation(lambda: False, types.boolean)
def fills_one_register(code: _Code) -> Any:
    """As with AVX-512. Elsewhere only about eight vectors stay in registers."""
    return cgutils.bool_t("+avx512f" in code.context.codegen().magic_tuple()[2])
