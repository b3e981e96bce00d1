"""What a writer is given, and what of it a format cannot hold."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from detscore.formats.joining.file_names import without_extension
from detscore.formats.joining.units import has_sizes
from detscore.formats.writers.records import picked
from detscore.formats.writers.safe_names import renaming_notes, told_apart
from detscore.protocols.skeletons import SIGMA_FIELDS
from detscore.tables.catalogs import Attributes, Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, counted, listed, quoted
from detscore.tables.tasks import held_shapes

SHAPE_NOUNS = {"masks": "these masks", "keypoints": "these keypoints", "corners": "oriented boxes"}


@dataclass(frozen=True)
class Cargo:
    table: GroundTruth | Predictions
    is_joined: bool = False
    """Whether these are predictions that have the images and the classes of some labels."""
    pictures: Sequence[str] = ()
    """The file of each image, if they are to be copied."""

    @cached_property
    def shapes(self) -> list[str]:
        """Corners that merely restate four-sided masks are not among them."""
        held = held_shapes(self.table)
        return [shape for shape in held if shape != "corners" or "masks" not in held]

    @cached_property
    def image_names(self) -> list[str]:
        """What each image goes by in formats that have no ids."""
        images = self.table.images
        return [
            name if name and (images.has_ids or without_extension(name) == str(key)) else str(key)
            for key, name in zip(images.keys, images.file_names, strict=True)
        ]

    @cached_property
    def annotation_ids(self) -> list[Key] | None:
        source, records = self.table.source, self.table.records
        if (ids := getattr(source, "ids", None)) is None:
            return None
        stated = ids.to_pylist() if source.is_table else list(ids)
        if {*map(type, stated)} == {int}:
            return picked(stated, records)
        return list(map(source.key, records.tolist()))

    @cached_property
    def row_attributes(self) -> Attributes:
        """Less those of a table that are the images'."""
        table = self.table
        return {
            name: picked(values, table.records)
            for name, values in table.source.attributes.items()
            if not (table.source.is_table and name in table.images.attributes)
        }

    @property
    def has_names_only(self) -> bool:
        """Whether the classes have no ids but their names."""
        return [*self.table.classes.ids] == [*self.table.classes.names]

    def with_class_names(self, spelling: Callable[[str], str]) -> tuple["Cargo", list[str]]:
        """With the names as a format's reader will spell them, but still distinct; and notes."""
        classes = self.table.classes
        wanted = list(map(spelling, classes.names))
        names = told_apart(classes.names, wanted, classes.ids)
        ids = names if self.has_names_only else classes.ids
        table = replace(self.table, classes=replace(classes, ids=ids, names=names))
        return replace(self, table=table), renaming_notes("class", classes.names, wanted, names)

    def require_sizes(self, format: str) -> None:
        table = self.table
        if not has_sizes(table):
            image = table.image[np.isnan(table.images.sizes[table.image, 0]).argmax()]
            raise InputError(
                f"Writing {table.source.name} as {format} takes the size of each image, and that "
                f"of {quoted(self.image_names[image])} is not known. Give the pictures with "
                "--images, or their sizes with --image-sizes."
            )

    def losses(self, format: str, held: Collection[str]) -> list[str]:
        """A sentence for each thing that the table has and that is not among `held`."""
        return [
            f"{format} cannot hold {thing}." for name, thing in self._contents() if name not in held
        ]

    def _contents(self) -> Iterator[tuple[str, str]]:
        table = self.table
        images, classes = table.images, table.classes
        for shape in self.shapes:
            yield shape, f"{SHAPE_NOUNS[shape]}, so those were left out"
        stems = map(without_extension, self.image_names)
        if images.has_ids and [*map(str, images.keys)] != [*stems]:
            yield "image ids", "image ids, so images go by their file names"
        if names := [*self.row_attributes, *images.attributes]:
            yield "attributes", f"the attributes {listed(names)}"
        if not isinstance(table, GroundTruth):
            return
        unused = np.bincount(table.label, minlength=len(classes)) == 0
        areas = table.boxes_xywh[:, 2] * table.boxes_xywh[:, 3]
        counts: list[tuple[str, Any, str, str]] = [
            ("crowd", table.crowd, "crowd region", ", so what is predicted there will be false"),
            ("difficult", table.difficult, "difficult flag", ", so those objects must be found"),
            ("ignore", table.marked_ignore, "ignore flag", ""),
            ("area", abs(table.area - areas) > 1, "stated area", ", so figures by size may change"),
            ("unused classes", unused, "class", " without objects"),
        ]
        for name, rows, noun, remark in counts:
            if rows.any():
                yield name, counted(int(rows.sum()), noun) + remark
        if table.verified is not None or table.incomplete is not None:
            yield "federated", "the classes checked in each image, which LVIS and Open Images use"
        if classes.attributes.keys() & {*SIGMA_FIELDS}:
            yield "sigmas", "the keypoints' sigmas, so give them with --sigmas"
        if "frequency" in classes.attributes:
            yield "frequencies", "the classes' frequencies"
