"""Writes Pascal VOC: an XML file for each image, or a result file for each class."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from detscore.formats.joining.naming import tidy_name
from detscore.formats.writers.cargo import Cargo
from detscore.formats.writers.folder_parts import (
    copy_pictures,
    number_lines,
    picture_names,
    texts_by,
    write_files,
    write_lines,
)
from detscore.formats.writers.records import JSON, picked
from detscore.formats.writers.safe_names import image_stems, renaming_notes, safe_names
from detscore.tables.arrays import Floats
from detscore.tables.detections import GroundTruth, Predictions, Table
from detscore.tables.errors import counted
from detscore.workers import Workers

FORMAT = "Pascal VOC"
NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
IMAGE = b"""\
<annotation>
  <filename>%s</filename>
%s%s</annotation>
"""
SIZE = b"  <size><width>%s</width><height>%s</height><depth>3</depth></size>\n"
OBJECT = b"""\
  <object>
    <name>%s</name>
    <difficult>%d</difficult>
    <bndbox><xmin>%s</xmin><ymin>%s</ymin><xmax>%s</xmax><ymax>%s</ymax></bndbox>
  </object>
"""


def write(cargo: Cargo, folder: Path, workers: Workers) -> list[str]:
    cargo, renamed = cargo.with_class_names(lambda name: _legal(tidy_name(name)))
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
    return renamed + notes + cargo.losses(FORMAT, {"crowd", "difficult", "unused classes"})


def _corners(table: Table) -> Floats:
    boxes = table.boxes_xywh
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _spelled(numbers: Floats) -> list[list[bytes]]:
    """Column by column. Many readers take only whole numbers, so those have no point."""
    lines = map(JSON.encode_lines, numbers.T.tolist())
    return [each.replace(b".0\n", b"\n").split() for each in lines]


def _legal(name: str) -> str:
    return NOT_IN_XML.sub("\ufffd", name)


def _text(name: str) -> bytes:
    return escape(_legal(name), quote=False).encode()


def _write_labels(
    cargo: Cargo, truth: GroundTruth, stems: list[str], folder: Path, workers: Workers
) -> list[str]:
    names = list(map(_text, truth.classes.names))

    def objects(rows: GroundTruth) -> Iterator[bytes]:
        flags = (rows.difficult | rows.crowd).tolist()
        fields = zip(picked(names, rows.label), flags, *_spelled(_corners(rows)), strict=True)
        return map(OBJECT.__mod__, fields)

    pictures = picture_names(cargo, stems) if cargo.pictures else cargo.image_names
    sizes = (
        b"" if b"null" in sides else SIZE % sides
        for sides in zip(*_spelled(truth.images.sizes), strict=True)
    )
    parts = map(_text, pictures), sizes, texts_by(truth, truth.image, len(stems), objects)
    texts = map(IMAGE.__mod__, zip(*parts, strict=True))
    files = zip(map("{}.xml".format, stems), texts, strict=True)
    write_files(folder / "Annotations", files, len(stems), workers)
    write_lines(folder / "ImageSets" / "Main" / "val.txt", stems)
    write_lines(folder / "classes.txt", truth.classes.names)
    copy_pictures(cargo, stems, folder / "JPEGImages")
    if not truth.crowd.any():
        return []
    crowds = counted(int(truth.crowd.sum()), "crowd region")
    return [f"{FORMAT} cannot hold {crowds}, so they are marked difficult."]


def _write_results(
    cargo: Cargo, predictions: Predictions, stems: list[str], folder: Path, workers: Workers
) -> list[str]:
    own = predictions.classes.names
    names = safe_names(own)
    images = [f"{stem} ".encode() for stem in stems]

    def lines(rows: Predictions) -> Iterator[bytes]:
        numbers = number_lines(rows.score.tolist(), *_corners(rows).T.tolist())
        return map(bytes.__add__, picked(images, rows.image), numbers)

    texts = texts_by(predictions, predictions.label, len(names), lines)
    files = zip(map("comp4_det_val_{}.txt".format, names), texts, strict=True)
    write_files(folder, files, len(names), workers)
    return renaming_notes("class", own, own, names)
