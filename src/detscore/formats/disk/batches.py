"""Reads thousands of small files, a batch to each call of a kernel."""

import os
from collections.abc import Sequence

import numpy as np

from detscore.formats.disk.files import GZIP_MAGIC, read_bytes
from detscore.kernels.small_files import read_files
from detscore.tables.arrays import Bytes, Longs

FILES_PER_BATCH = 128
FEWEST_BATCHES = 8
"""Where there are few files, each may be large."""
ROOM_BYTES = 1 << 21


def in_batches(paths: Sequence[str]) -> list[Sequence[str]]:
    size = min(FILES_PER_BATCH, max(len(paths) // FEWEST_BATCHES, 4))
    return [paths[first : first + size] for first in range(0, len(paths), size)]


def read_batch(paths: Sequence[str]) -> list[bytes]:
    """`read_bytes` of each, several times faster, and alongside other threads."""
    room, sizes = np.empty(ROOM_BYTES, np.uint8), np.empty(len(paths), np.int64)
    read_files(*nul_ended(paths), room, sizes)
    texts, start, data = [], 0, room.data
    for path, size in zip(paths, sizes.tolist(), strict=True):
        text = data[start : (start := start + max(size, 0))].tobytes()
        texts.append(read_bytes(path) if size < 0 or text.startswith(GZIP_MAGIC) else text)
    return texts


def nul_ended(paths: Sequence[str]) -> tuple[Bytes, Longs]:
    """The paths as kernels take them: in one array, with the place where each starts."""
    spelled = np.frombuffer(os.fsencode("\0".join(["", *paths, ""])), np.uint8)
    return spelled, np.flatnonzero(spelled == 0) + 1
