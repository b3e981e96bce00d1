"""Writes CSV, with masks and keypoints as JSON in their cells."""

from pathlib import Path

import pyarrow as pa

from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.flat_table import HELD, flat_table
from detscore.formats.writers.records import pieces, segmentations
from detscore.formats.writers.table_files import json_cells, save_csv
from detscore.kernels.views import NO_MASK
from detscore.workers import Workers


def write(cargo: Cargo, path: Path, workers: Workers) -> list[str]:
    cargo, notes = cargo.with_class_names(str.strip)
    masks, cells = cargo.table.masks, None
    if masks and "masks" in cargo.shapes:
        parts = map(masks.__getitem__, pieces(len(masks)))
        cells = pa.chunked_array(
            json_cells(segmentations(part), part.forms == NO_MASK) for part in parts
        )
    save_csv(flat_table(cargo, cells), path, workers)
    return notes + cargo.losses("CSV", HELD)
