"""Writes Parquet. What concerns the whole table is JSON in its metadata, with a version."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.flat_table import HELD, flat_table, image_columns, lists_array
from detscore.formats.writers.records import polygons_of
from detscore.formats.writers.table_files import save_parquet
from detscore.kernels.views import NO_MASK, POLYGONS, RUN_LIST, RUN_STRING
from detscore.tables.detections import GroundTruth
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged
from detscore.workers import Workers


def write(cargo: Cargo, path: Path, workers: Workers) -> list[str]:
    cargo, notes = cargo.with_class_names(str.strip)
    table = cargo.table
    masks = _masks_array(table.masks) if table.masks and "masks" in cargo.shapes else None
    facts = {
        "normalised": table.normalised,
        "image_ids": table.images.has_ids,
        "image_columns": list(image_columns(cargo)),
    }
    if isinstance(table, GroundTruth) and table.classes.declared:
        facts["categories"] = table.classes.records()
    save_parquet(flat_table(cargo, masks), path, facts, workers)
    return notes + cargo.losses("Parquet", {*HELD, "unused classes", "sigmas", "frequencies"})


def _masks_array(masks: Masks) -> pa.Array:
    """A struct of `polygons`, or of `size` with `counts` (compressed) or `runs`."""
    forms = masks.forms
    characters = masks.characters.compact()
    offsets = np.append(characters.starts, len(characters.values))
    buffers = [
        pa.array(forms == RUN_STRING).buffers()[1],
        *map(pa.py_buffer, (offsets, characters.values)),
    ]
    polygons, counts = polygons_of(masks)
    runs = lists_array(masks.numbers.only(forms == RUN_LIST), forms != RUN_LIST)
    fields = {
        "polygons": pa.LargeListArray.from_arrays(
            np.append(0, counts.cumsum()), lists_array(polygons), mask=pa.array(forms != POLYGONS)
        ),
        "size": lists_array(Ragged.from_rows(masks.sizes).only(masks.has_runs), ~masks.has_runs),
        "counts": pa.Array.from_buffers(pa.large_binary(), len(masks), buffers),
        "runs": runs.cast(pa.large_list(pa.int64()), safe=False),
    }
    return pa.StructArray.from_arrays(
        list(fields.values()), list(fields), mask=pa.array(forms == NO_MASK)
    )
