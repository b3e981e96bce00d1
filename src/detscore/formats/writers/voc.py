"""Writes Pascal VOC: an XML file for each image, or a result file for each class."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.folder_parts import (
    copy_pictures,
    number_lines,
    picture_names,
    write_lines,
)
from detscore.formats.writers.safe_names import image_stems, renaming_notes, safe_names
from detscore.tables.arrays import Floats
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import counted
from detscore.workers import Workers

FORMAT = "Pascal VOC"
NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
IMAGE = """\
<annotation>
  <filename>{}</filename>
{}{}</annotation>
"""
SIZE = "  <size><width>{}</width><height>{}</height><depth>3</depth></size>\n"
OBJECT = """\
  <object>
    <name>{}</name>
    <difficult>{:d}</difficult>
    <bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>
  </object>
"""


def write(cargo: Cargo, folder: Path, workers: Workers) -> list[str]:
    table = cargo.table
    if table.normalised:
        cargo.require_sizes(FORMAT)
    stems, notes = image_stems(cargo.image_names)
    if isinstance(table, GroundTruth):
        notes += _write_labels(cargo, table, stems, folder, workers)
    else:
        notes += _write_results(cargo, table, stems, folder, workers)
    if [*map(str, table.classes.ids)] != [*table.classes.names]:
        notes.append(f"{FORMAT} cannot hold class ids, so classes go by their names.")
    return notes + cargo.losses(FORMAT, {"crowd", "difficult", "unused classes"})


def _corners(table: Table) -> Floats:
    boxes = table.boxes_xywh
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _number(value: float) -> str:
    """Many readers take only whole numbers, so those have no point."""
    return repr(value).removesuffix(".0")


def _text(name: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", name))


def _write_labels(
    cargo: Cargo, truth: GroundTruth, stems: list[str], folder: Path, workers: Workers
) -> list[str]:
    (folder / "Annotations").mkdir()
    names = list(map(_text, truth.classes.names))
    corners, difficult = _corners(truth), truth.difficult | truth.crowd
    pictures = picture_names(cargo, stems) if cargo.pictures else cargo.image_names
    for image, rows in enumerate(cargo.rows_by(truth.image, len(stems))):
        columns = truth.label[rows].tolist(), difficult[rows].tolist(), corners[rows].tolist()
        objects = "".join(
            OBJECT.format(names[label], flag, *map(_number, box))
            for label, flag, box in zip(*columns, strict=True)
        )
        sides = truth.images.sizes[image].tolist()
        size = SIZE.format(*map(_number, sides)) if sides[0] > 0 else ""
        text = IMAGE.format(_text(pictures[image]), size, objects)
        (folder / "Annotations" / f"{stems[image]}.xml").write_bytes(text.encode())
        workers.report("Writing", image + 1, len(stems))
    write_lines(folder / "ImageSets" / "Main" / "val.txt", stems)
    write_lines(folder / "classes.txt", truth.classes.names)
    copy_pictures(cargo, stems, folder / "JPEGImages")
    spelled = [NOT_IN_XML.sub("\ufffd", name) for name in truth.classes.names]
    notes = renaming_notes("class", truth.classes.names, truth.classes.names, spelled)
    if truth.crowd.any():
        crowds = counted(int(truth.crowd.sum()), "crowd region")
        notes.append(f"{FORMAT} cannot hold {crowds}, so they are marked difficult.")
    return notes


def _write_results(
    cargo: Cargo, predictions: Predictions, stems: list[str], folder: Path, workers: Workers
) -> list[str]:
    own = predictions.classes.names
    names = safe_names(own)
    images = np.array([stem.encode() for stem in stems], object)
    numbers = np.column_stack([predictions.score, _corners(predictions)])
    for label, rows in enumerate(cargo.rows_by(predictions.label, len(names))):
        ends = number_lines(numbers[rows].tolist()).splitlines(keepends=True)
        lines = map(b" ".join, zip(images[predictions.image[rows]], ends, strict=True))
        (folder / f"comp4_det_val_{names[label]}.txt").write_bytes(b"".join(lines))
        workers.report("Writing", label + 1, len(names))
    return renaming_notes("class", own, own, names)
