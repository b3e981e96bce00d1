"""Columns hold the very numbers that they were given, however they are stored and joined."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from detscore.formats.joining.labels import Labels
from detscore.formats.tabular.label_columns import integer_labels
from detscore.kernels.keypoint_overlap import PoseReader
from detscore.tables import arrays
from detscore.tables.ragged import Ragged, copied_rows
from detscore.workers import Workers

STORED_AS = [np.int32, np.float32, np.float64]


def poses(stored_as, count=5):
    """Rows of five points, with so few digits that they can be stored as this type."""
    numbers = np.random.default_rng(count).uniform(0, 2000, (count, 15))
    return numbers.round(2) if stored_as is np.int32 else numbers.astype(stored_as)


@pytest.mark.parametrize("stored_as", STORED_AS)
def test_poses_are_copied_and_measured_with_every_digit(stored_as):
    given = poses(stored_as, 600)
    expected, column = given.astype(np.float64), copied_rows(given)
    given[:] = 0
    assert column.arrays[0].dtype == stored_as
    assert_array_equal(column.packed(), expected.ravel())
    boxes, flagged = np.empty((600, 4)), np.empty(600, np.int32)
    PoseReader(*column.arrays, 15).measure(0, False, boxes, flagged)
    points = expected.reshape(600, 5, 3)[..., :2]
    assert_array_equal(boxes, np.hstack([points.min(axis=1), np.ptp(points, axis=1)]))


@pytest.mark.parametrize("place", range(3))
def test_a_pose_with_nan_anywhere_is_marked(place):
    given = np.ones((2, 3))
    given[1, place] = np.nan
    flagged = np.empty(2, np.int32)
    PoseReader(*copied_rows(given).arrays, 3).measure(0, True, np.empty((2, 4)), flagged)
    assert flagged.tolist() == [1, -1]


@pytest.mark.parametrize("types", list(itertools.product(STORED_AS, repeat=2)))
@pytest.mark.parametrize("rows", [slice(None), slice(1, 4), slice(None, None, 2), [3, 1]])
def test_chosen_rows_of_any_two_storages_join(types, rows):
    parts = [poses(stored_as) for stored_as in types]
    joined = Ragged.concatenate([copied_rows(part)[rows] for part in parts])
    assert_array_equal(joined.packed(), np.concatenate([part[rows] for part in parts]).ravel())


@pytest.mark.parametrize("count", [1, 2, 7, 40])
def test_parts_are_joined_on_threads_as_by_numpy(count, monkeypatch):
    monkeypatch.setattr(arrays, "BYTES_PER_PIECE", 200)
    rng = np.random.default_rng(count)
    parts = [np.ones((3, 2), np.int8), *(rng.random((n % 5, 2)) for n in range(1, count))]
    joined = arrays.concatenated(parts, workers=Workers(3))
    assert_array_equal(joined, np.concatenate(parts), strict=True)
    assert not np.shares_memory(joined, parts[0])


def test_a_large_column_of_objects_is_joined():
    names = np.full(arrays.HUGE_PAGES_FROM // 8, "cat", object)
    assert set(arrays.concatenated([names, np.array([7])])) == {"cat", 7}


@pytest.mark.parametrize("table", [[0, 1, 2], [0, 1, 5], [2, 1, 0]])
def test_codes_are_recoded(table):
    codes, table = np.int32([2, 0, 1, 2]), np.int32(table)
    assert_array_equal(arrays.recoded(codes, table), table[codes])


def test_many_integers_are_numbered_by_first_appearance():
    rng = np.random.default_rng(0)
    given = rng.choice(rng.integers(-(2**63), 2**63, 6000), 30_000)
    labels = Labels.of(given)
    assert labels.values == list(dict.fromkeys(given.tolist()))
    assert_array_equal(np.array(labels.values)[labels.codes], given)


@pytest.mark.parametrize(
    "ids", [[0, 0, 3, 7], [7, 0, 3, 0], [None, 2, 5], [2, 5, None], [None], range(200_000, 0, -1)]
)
def test_a_column_of_integers_is_numbered_in_ascending_order(ids):
    cells = pa.array(ids, pa.int64())
    codes, values = integer_labels([cells[:2], cells[2:]], len(cells))
    assert values == sorted({*ids} - {None})
    assert [None if code < 0 else values[code] for code in codes.tolist()] == list(ids)


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_columns_are_put_side_by_side(width, dtype):
    columns, rows = np.arange(5 * width, dtype=dtype).reshape(width, 5), np.empty((5, width))
    arrays.side_by_side(list(columns), rows)
    assert_array_equal(rows, columns.T)
