"""Decides from the survey's sample where to cut the images, the ranking and the lanes."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from detscore.distributed.image_parts import rank_keys
from detscore.distributed.survey import BOX_ROW_BYTES, StandIns
from detscore.distributed.tallies import Lane
from detscore.scoring.ranking import cut_into_pieces
from detscore.tables.detections import GroundTruth

# A task holds a few copies of its partition, and Dask's shuffle keeps buffers of its own.
PARTITION_BYTES = 48 << 20
FEWEST_PER_THREAD = 2


def partition_count(size: float, thread_count: int) -> int:
    return max(ceil(size / PARTITION_BYTES), FEWEST_PER_THREAD * thread_count)


def image_ranges(truth: GroundTruth, found: StandIns, thread_count: int) -> list[range]:
    count = len(truth.images)
    objects = np.bincount(truth.image, minlength=count)
    loads = np.bincount(found.image, found.load, count) + BOX_ROW_BYTES * (objects + 1)
    starts = np.append(0, loads.cumsum()).astype(np.int64)
    each = starts[-1] // partition_count(starts[-1], thread_count) + 1
    return cut_into_pieces(starts, each) or [range(0)]


def ranking_cuts(found: StandIns, words: int, thread_count: int) -> NDArray[np.complex128]:
    """For predictions that each have so many words of outcomes."""
    count = partition_count(found.copies.sum() * (12 + 16 * words), thread_count)
    sample = found[found.load > 0]
    keys = rank_keys(sample.score, sample.image)
    order = keys.argsort()
    shares = sample.load[order].cumsum() / sample.load.sum()
    return keys[order[np.searchsorted(shares, np.arange(1, count) / count)]] if len(keys) else keys


def lane_batches(lanes: Sequence[Lane], thread_count: int) -> list[Sequence[Lane]]:
    """A curve takes four bytes for each object that was found."""
    count = partition_count(4 * sum(lane.objects.sum() for lane in lanes), thread_count)
    each = ceil(len(lanes) / count)
    return [lanes[first : first + each] for first in range(0, len(lanes), each)]
