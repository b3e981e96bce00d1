"""Labels that are given twice are found, and no others."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_array_equal

from detscore import read_ground_truth
from detscore.tables.checks import repeated_rows
from support.scenes import box, truth_of


def test_among_so_many_rows_that_their_short_hashes_collide():
    """Of 400,000 different rows, about 19 pairs share a hash of 32 bits."""
    rows = np.random.default_rng(0).integers(30, size=(400_000, 6), dtype=np.int32)
    image, label, boxes = rows[:, 0].copy(), rows[:, 1].copy(), rows[:, 2:].astype(float)
    truth = read_ground_truth(truth_of([box(1, 1, [0, 0, 9, 9])]))[np.zeros(len(rows), np.int32)]
    expected = np.ones(len(rows), bool)
    expected[np.unique(rows @ 30 ** np.arange(6), return_index=True)[1]] = False
    assert expected.any()
    truth = replace(truth, image=image, label=label, boxes_xywh=boxes)
    assert_array_equal(repeated_rows(truth), expected)


def test_equal_boxes_with_other_masks_are_no_repeats():
    outlines = [[0, 0, 9, 0, 9, 9], [0, 0, 0, 9, 9, 9], [0, 0, 9, 0, 9, 9]]
    labels = [box(1, 1, [0, 0, 9, 9], segmentation=[each]) for each in outlines]
    truth = read_ground_truth(truth_of([box(1, 1, [1, 1, 5, 5]), *labels]))
    assert repeated_rows(truth).tolist() == [False, False, False, True]
