"""The ranking of a class's predictions is that of a plain stable sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from detscore.scoring import curves
from detscore.workers import Workers


@pytest.mark.parametrize("threads", [1, 2, 3, 8])
@pytest.mark.parametrize("distinct", [3, 2000, 1 << 20])
def test_by_class_then_score_then_position(threads, distinct, monkeypatch):
    monkeypatch.setattr(curves, "RANKED_PER_PIECE", 100)
    rng, count = np.random.default_rng(distinct), 5000
    # Neighbours that differ in their last bits, which a sort key cannot hold.
    score = rng.integers(1, distinct, count) / distinct * (1 + rng.integers(3, size=count) * 2e-16)
    label, rows = rng.integers(7, size=count, dtype=np.int32), rng.permutation(count)
    words = rng.integers(2, size=(1, count, 2), dtype=np.uint64)
    ranked = curves.rank_rows(score, label, 7, rows.astype(np.int32), words, Workers(threads))

    expected = np.lexsort((-score[rows], label[rows]))
    expected = expected[words[0, expected].any(axis=1)]
    assert_array_equal(ranked.rows, expected)
    assert_array_equal(np.diff(ranked.starts), np.bincount(label[rows[expected]]))
