"""The matrix product behind both scorers, in tiles that stay in the vector registers.

A BLAS would start threads, take 0.1 s to import, and round differently for each shape.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from rtspv.dsp.jit import intrinsic, kernel
from rtspv.dsp.lanes import LANES, address, broadcast

TILE_ROWS = 4
_TALL_ROWS = 6  # with AVX2, four rows have too few sums to hide the latency of a multiply-add


def _tile(height: int, vectors: int) -> Any:
    """An intrinsic that adds one tile of `a @ b`, `height` by `vectors` * LANES, to `out`."""

    @intrinsic
    def add_tile(typing_context: Any, out: Any, a: Any, b: Any, row: Any, column: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arrays = [context.make_array(t)(context, builder, v) for t, v in zip((out, a, b), values, strict=False)]
            index = values[3].type
            rows = [builder.add(values[3], index(i)) for i in range(height)]

            def element(number: int, row: Any, column: Any) -> Any:
                return cgutils.get_item_pointer(context, builder, (out, a, b)[number], arrays[number], [row, column])

            def vectors_at(number: int, row: Any) -> list[Any]:
                first = element(number, row, values[4])
                return [address(builder, first, index(j * LANES)) for j in range(vectors)]

            targets = [vectors_at(0, row) for row in rows]
            sums = [[cgutils.alloca_once_value(builder, builder.load(t, align=4)) for t in line] for line in targets]
            with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 0)) as depth:
                weights = [builder.load(vector, align=4) for vector in vectors_at(2, depth.index)]
                for row, line in zip(rows, sums, strict=True):
                    factor = broadcast(builder, builder.load(element(1, row, depth.index)))
                    for weight, total in zip(weights, line, strict=True):
                        product = builder.fmul(factor, weight, flags=["contract"])
                        builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
            for line, target_line in zip(sums, targets, strict=True):
                for total, target in zip(line, target_line, strict=True):
                    builder.store(builder.load(total), target, align=4)

        return types.void(out, a, b, types.int64, types.int64), build

    return add_tile


_tile1, _tile2, _tile3, _tile4 = (_tile(TILE_ROWS, vectors) for vectors in range(1, 5))
_tall_tile = _tile(_TALL_ROWS, 1)


@intrinsic
def _widest_tile(typing_context: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        features = context.codegen().magic_tuple()[2]
        return context.get_constant(types.int64, 4 if "+avx512f" in features else 1)

    return types.int64(), build


@kernel
def multiply_add(out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """`out += a @ b`. `out` has a multiple of TILE_ROWS rows and of LANES columns. Only `a` may be strided."""
    rows, columns = out.shape
    for column in range(0, columns, _widest_tile() * LANES):
        vectors = min(_widest_tile(), (columns - column) // LANES)
        tall_rows = rows - rows % (2 * _TALL_ROWS) if vectors == 1 else 0
        for row in range(0, tall_rows, _TALL_ROWS):
            _tall_tile(out, a, b, row, column)
        for row in range(tall_rows, rows, TILE_ROWS):
            if vectors == 4:
                _tile4(out, a, b, row, column)
            elif vectors == 3:
                _tile3(out, a, b, row, column)
            elif vectors == 2:
                _tile2(out, a, b, row, column)
            else:
                _tile1(out, a, b, row, column)
