"""Writes a scene's predictions as Parquet shards."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def write_shards(folder, found, count=3, **options):
    """In the order of `found`, which so decides between equal scores in an image."""
    folder.mkdir()
    table = found if isinstance(found, pa.Table) else pa.Table.from_pylist(found)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), count)):
        pq.write_table(table.take(rows), folder / f"part-{number:02}.parquet", **options)
    return folder
