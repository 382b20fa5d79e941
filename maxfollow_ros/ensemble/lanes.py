"""A run of float32 numbers that a kernel keeps in vector registers, on any processor.

numba vectorises one loop at a time, and so stores every partial sum of a matrix product.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# Two registers of AVX-512, or of AVX2. With more, partial sums would spill to memory.
LANES = 32 if binding.get_host_cpu_features().get("avx512f") else 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FIRST = ir.IntType(32)(0)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=4)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)


def _add_scaled(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    total, factor, lanes = arguments
    one = builder.insert_element(_VECTOR(ir.Undefined), factor, _FIRST)
    factors = builder.shuffle_vector(one, one, ir.VectorType(_FIRST.type, LANES)(None))
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
    return builder.call(fused, [factors, lanes, total])


# load(array, start), store(array, start, lanes) and add_scaled(total, factor, lanes)
load = intrinsic(lambda _, array, start: (_LANES(array, types.intp), _load))
store = intrinsic(lambda _, array, start, lanes: (types.void(array, types.intp, lanes), _store))
add_scaled = intrinsic(
    lambda _, total, factor, lanes: (_LANES(total, types.float32, lanes), _add_scaled)
)
