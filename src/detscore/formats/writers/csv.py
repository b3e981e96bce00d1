"""Writes CSV, with masks and keypoints as JSON in their cells."""

from pathlib import Path

import msgspec
import pyarrow as pa

from detscore.formats.coco.table_records import segmentation_of
from detscore.formats.tabular.saving import save_csv
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.flat_table import HELD, flat_table
from detscore.workers import Workers


def write(cargo: Cargo, path: Path, workers: Workers) -> list[str]:
    masks, texts = cargo.table.masks, None
    if masks and "masks" in cargo.shapes:
        cells = (
            msgspec.json.encode(segmentation_of(masks, row)) if form else None
            for row, form in enumerate(masks.forms.tolist())
        )
        texts = pa.array(cells, pa.large_string())
    save_csv(flat_table(cargo, texts), path)
    return cargo.losses("CSV", HELD)
