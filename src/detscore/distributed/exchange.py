"""Sends values from every partition to every other, through Dask's shuffle.

What one partition has for another is one row of a frame, so Dask moves a few large values and
never looks at a prediction.
"""

import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

BYTES = pa.large_binary()


def parcels(sender: int, contents: Mapping[int, Any]) -> pd.DataFrame:
    """`contents` by the number of the partition that is to get each."""
    packed = [pickle.dumps(content, pickle.HIGHEST_PROTOCOL) for content in contents.values()]
    # From a list, Arrow would copy them all over again each time that it ran out of room.
    buffers = np.cumsum([0, *map(len, packed)], dtype=np.int64), b"".join(packed)
    column = pa.Array.from_buffers(BYTES, len(packed), [None, *map(pa.py_buffer, buffers)])
    return pa.table(
        {
            "to": pa.array(list(contents), pa.int64()),
            "sender": pa.array([sender] * len(packed), pa.int64()),
            "content": column,
        }
    ).to_pandas(types_mapper={BYTES: pd.ArrowDtype(BYTES)}.get)


def received(frame: pd.DataFrame) -> list[Any]:
    """In the order of their senders, whichever came first."""
    contents = pa.array(frame["content"])
    order = frame["sender"].to_numpy().argsort().tolist()
    return [pickle.loads(contents[row].as_buffer()) for row in order]


def sent(outboxes: Sequence[Any]) -> dd.DataFrame:
    """From `parcels` that are still to be computed."""
    return dd.from_delayed(list(outboxes), meta=parcels(0, {}), verify_meta=False)


def delivered(frame: dd.DataFrame, count: int) -> dd.DataFrame:
    """With `count` partitions, each of which holds the parcels for its number."""
    return frame.set_index("to", divisions=[*range(count), count - 1], shuffle_method="p2p")


def answered(frame: dd.DataFrame, answer: Callable[[pd.DataFrame], pd.DataFrame]) -> dd.DataFrame:
    """The `parcels` that each partition sends on."""
    return frame.map_partitions(answer, meta=parcels(0, {}), clear_divisions=True)
