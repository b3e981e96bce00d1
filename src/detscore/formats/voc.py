"""Pascal VOC's XML: a file for each image."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detscore.formats.building import Draft
from detscore.formats.disk.batches import in_batches, read_batch
from detscore.formats.disk.csv_files import csv_numbers
from detscore.formats.disk.files import read_lines
from detscore.formats.disk.folders import (
    chosen_split,
    entries,
    given_split,
    named,
    paths_in,
    with_extension,
)
from detscore.formats.disk.pictures import folders_beside
from detscore.formats.disk.xml_files import Element, parsed_together
from detscore.formats.joining.file_names import find_names
from detscore.formats.joining.labels import Labels
from detscore.formats.joining.units import are_normalised
from detscore.formats.memory.boxes import as_xywh
from detscore.formats.options import ReadOptions
from detscore.tables.arrays import Floats, Ints
from detscore.tables.errors import InputError, quoted
from detscore.tables.sources import LineSource
from detscore.workers import Workers

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(folder: Path, files: list[str], image_set: Path | None, workers: Workers) -> Draft:
    """All of `files`, or those that the list `image_set` names."""
    if image_set:
        files = _listed_files(image_set, folder, files)
    paths = paths_in(folder, files)
    parts = workers.map("Reading XML files", _read_batch, in_batches(paths))
    counts = np.concatenate([part.counts for part in parts])
    image = np.repeat(np.arange(len(paths), dtype=np.int32), counts)
    lines = np.concatenate([part.lines for part in parts])
    split = f", split {image_set.stem}" if image_set else ""
    source = LineSource(str(folder), f"Pascal VOC{split}", paths, image, lines)
    source.usual_protocol = "voc"
    label = Labels.of([name for part in parts for name in part.names])
    numbers = np.concatenate([part.numbers for part in parts])
    corners, difficult, score = numbers[:, :4], numbers[:, 4], numbers[:, 5]
    nameless = np.array([not name for name in label.values], bool)[label.codes]
    for faulty, problem in (
        (
            ~np.isfinite(corners).all(axis=1),
            "needs a <bndbox> with a number in each of xmin, ymin, xmax and ymax",
        ),
        (nameless, "has no <name>"),
        (np.isinf(difficult), "has a <difficult> that is neither 0 nor 1"),
    ):
        if faulty.any():
            raise InputError(f"{source.describe(int(faulty.argmax()))}: this object {problem}.")
    return Draft(
        source=source,
        image=Labels(image, [file[:-4] for file in files]),
        label=label,
        shapes={"boxes_xywh": as_xywh(corners, "xyxy", source.name)},
        normalised=bool(len(corners)) and are_normalised(corners),
        score=None if np.isnan(score).any() else score,
        difficult=difficult > 0,
        file_names=[name or None for part in parts for name in part.file_names],
        sizes=np.concatenate([part.sizes for part in parts]),
        folders=folders_beside(folder),
    )


def image_set_in(root: Path, options: ReadOptions, *, by_default: bool) -> Path | None:
    """The list of the split that was asked for; `by_default`, of val or of the only split."""
    split = given_split(options)
    if split and Path(split).is_file():
        return Path(split)
    sets = root / "ImageSets" / "Main"
    if split and not sets.is_dir():
        sets = root
    files = with_extension(entries(sets)[0], ".txt")
    # Beside val.txt, Main has a list for each class, such as cat_val.txt.
    stems = [file[:-4] for file in files if "_" not in file or file[:-4] == split]
    if not stems or not (split or by_default):
        return None
    return sets / str(named(files, chosen_split(stems, options, sets) + ".txt"))


def _listed_files(image_set: Path, folder: Path, files: list[str]) -> list[str]:
    wanted, stems = list(dict.fromkeys(read_lines(image_set))), [file[:-4] for file in files]
    if ((found := find_names(wanted, stems)) < 0).all():
        # A class's own list says after each image whether the class is in it.
        wanted = [re.sub(r"\s+(-1|0|1)$", "", line) for line in wanted]
        found = find_names(wanted, stems)
    if not wanted:
        raise InputError(f"{image_set} lists no images.")
    if (found < 0).any():
        raise InputError(
            f"{image_set} lists {quoted(wanted[int(found.argmin())])}, which has no XML file in "
            f"{folder}."
        )
    return [files[at] for at in sorted({*found.tolist()})]


class _Batch(NamedTuple):
    file_names: list[str]
    sizes: Floats
    counts: Ints
    names: list[str]
    numbers: Floats
    """The box, `difficult` and the score."""
    lines: Ints


def _read_batch(paths: Sequence[str]) -> _Batch:
    """The files are put under one root, so that one query gives a column for them all."""
    batch, lines_before = parsed_together(read_batch(paths), paths)
    roots = list(batch)
    for root, path in zip(roots, paths, strict=True):
        if root.tag != "annotation":
            raise InputError(
                f"{path} is not Pascal VOC XML: it begins with <{root.tag!s}>, not <annotation>."
            )
    # A <part> has a name and a box too, but is not a child of the root.
    groups = [list(root.iterchildren("object")) for root in roots]
    objects = [each for group in groups for each in group]

    def column(parents: str, elements: list[Element], path: str) -> list[str]:
        texts = batch.xpath(
            f"{parents}/{path.replace('/', '[1]/')}[1]/text()[1]", smart_strings=False
        )
        if isinstance(texts, list) and len(texts) in (0, len(elements)):
            return texts or [""] * len(elements)  # type: ignore[return-value]
        return [element.findtext(path, "") for element in elements]

    counts = np.array(list(map(len, groups)), np.int32)
    lines = np.array([each.sourceline for each in objects], np.int64) - lines_before.repeat(counts)
    fields = [*(f"bndbox/{corner}" for corner in CORNERS), "difficult", "score"]
    texts = {field: column("*/object", objects, field) for field in fields}
    if "Unspecified" in texts["difficult"]:  # Some tools write it for every field they lack.
        texts["difficult"] = [text.replace("Unspecified", "0") for text in texts["difficult"]]
    numbers = list(map(csv_numbers, texts.values()))
    sizes = [csv_numbers(column("*", roots, f"size/{side}")) for side in ("width", "height")]
    return _Batch(
        list(map(str.strip, column("*", roots, "filename"))),
        np.column_stack(sizes),
        counts,
        list(map(str.strip, column("*/object", objects, "name"))),
        np.column_stack(numbers),
        lines.astype(np.int32),
    )
