"""Loops over rows that each hold some points: `values[starts[row]:stops[row]]`."""

import cython

if not cython.compiled:
    from detscore.kernels.views import FloatRows, Floats, Longs, OutFloatRows, OutFloats, Size


def hulls(values: Floats, starts: Longs, stops: Longs, boxes_xywh: OutFloatRows) -> None:
    """The box around each row's x, y pairs; zeros for a row that has none."""
    with cython.nogil:
        for row in range(starts.shape[0]):
            axis: Size
            for axis in range(2):
                low: float = values[starts[row] + axis] if stops[row] > starts[row] + 1 else 0
                high: float = low
                at: Size
                for at in range(starts[row] + axis, stops[row], 2):
                    low, high = min(low, values[at]), max(high, values[at])
                boxes_xywh[row, axis], boxes_xywh[row, 2 + axis] = low, high - low


def scale_points(
    values: OutFloats, starts: Longs, stops: Longs, step: Size, sizes_wh: FloatRows
) -> None:
    """Each row has an x, then a y, at its start and at every `step` after."""
    with cython.nogil:
        for row in range(starts.shape[0]):
            at: Size = starts[row]
            while at + step <= stops[row]:
                values[at] *= sizes_wh[row, 0]
                values[at + 1] *= sizes_wh[row, 1]
                at += step
