"""An evaluation of all images at once. Its overlaps and per-image records are made on demand."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from detscore.compat.accumulation import Accumulation, outcomes_in
from detscore.compat.entries import Entry, EntryMaker, partner_codes, partner_tables
from detscore.compat.request import Request, lanes_of
from detscore.compat.stored import collector_paused
from detscore.compat.tables import Tables
from detscore.scoring.geometry import WithAreas, stated_or
from detscore.scoring.matching import match_scene
from detscore.scoring.pairing import pair
from detscore.scoring.scene import Scene
from detscore.tables.arrays import Floats, Ints, Longs
from detscore.tables.detections import Table
from detscore.tables.ragged import Ragged
from detscore.workers import Workers


class Run:
    """A cell is one class in one image. Cells are numbered by class, and then by image."""

    def __init__(self, labels: Any, results: Any, request: Request) -> None:
        self.request = request
        with collector_paused():
            self.tables = Tables(labels, results, request)
        self.lanes, self.lane_of = lanes_of(request.thresholds, request.area_ranges, request.cap)
        self.scene  # noqa: B018 (it checks the shapes, and errors belong to this step)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "scene"}

    @cached_property
    def scene(self) -> Scene:
        truth, predictions, task = self.tables.truth, self.tables.predictions, self.request.task
        scene = Scene(truth, predictions, task, self.request.protocol, Workers())
        if task != "bbox":
            # Predictions are sized by their `area`, whichever shape is compared.
            shapes = scene.geometry
            areas = stated_or(predictions.area, shapes.prediction_areas)
            scene.geometry = WithAreas(shapes, shapes.object_areas, areas)
        return scene

    def accumulation(self, grid: Floats) -> Accumulation:
        outcomes = match_scene(self.scene, self.lanes, Workers())
        return Accumulation(self.scene, outcomes, self.scene.places, self.lane_of, grid)

    def _cells(self, table: Table, rows: Ints) -> Longs:
        return table.label[rows].astype(np.int64) * len(table.images) + table.image[rows]

    def _by_cell(self) -> tuple[Longs, Longs]:
        """The positions under the cap, by cell and then by score, and the cell of each."""
        positions = np.flatnonzero(self.scene.places < self.scene.cap)
        cells = self._cells(self.scene.predictions, self.scene.ranked.rows[positions])
        order = np.argsort(cells, kind="stable")
        return positions[order], cells[order]

    def overlaps(self) -> dict[tuple[Any, Any], Any]:
        """`ious`: for each image and class, a (detections, objects) array, or [] without both."""
        images, classes = self.request.image_ids, self.request.class_axis
        pairs = pair(self.scene, range(len(images)), 0)
        positions, cells = self._by_cell()
        rows = Ragged(pairs.overlaps, pairs.starts[positions], pairs.starts[positions + 1])
        paired = rows.lengths > 0
        rows = rows[paired].compact()
        distinct, firsts, counts = np.unique(cells[paired], return_index=True, return_counts=True)
        spans = np.column_stack([distinct, counts, rows.starts[firsts], rows.lengths[firsts]])
        with collector_paused():
            overlaps: dict[tuple[Any, Any], Any] = dict.fromkeys(product(images, classes), [])  # noqa: RUF024
            for cell, count, start, width in spans.tolist():
                label, image = divmod(cell, len(images))
                table = rows.values[start : start + count * width].reshape(count, width)
                overlaps[images[image], classes[label]] = table
        return overlaps

    def entries(self, make: EntryMaker, area_ranges: Sequence[Any]) -> list[Entry | None]:
        """`evalImgs`: a record for each class, area range and image, or None for an empty cell."""
        scene, tables = self.scene, self.tables
        images, classes = self.request.image_ids, self.request.class_axis
        outcomes = match_scene(scene, self.lanes, Workers(), with_partners=True)
        positions, found_cells = self._by_cell()
        rows = scene.ranked.rows[positions]
        true_cells = self._cells(scene.truth, scene.objects.rows)
        found_ids = [tables.prediction_ids[row] for row in rows.tolist()]
        found_codes, true_codes = partner_codes(found_ids), partner_codes(tables.object_ids)
        scores = scene.predictions.score[rows].tolist()
        cells = np.union1d(found_cells, true_cells)
        bounds = [
            np.searchsorted(side, cells, end).tolist()
            for side in (found_cells, np.sort(true_cells))
            for end in ("left", "right")
        ]
        places = [each.tolist() for each in np.divmod(cells, max(len(images), 1))]
        spans = list(zip(*places, *bounds, strict=True))

        entries: list[Entry | None] = [None] * (len(classes) * len(area_ranges) * len(images))
        for area, lanes in enumerate(self.lane_of):
            ignored_objects = ~outcomes.required_objects(lanes[0])
            order = np.lexsort((ignored_objects, true_cells))
            object_rows = scene.objects.rows[order]
            true_ignored = ignored_objects[order].astype(int)
            true_ids = [tables.object_ids[row] for row in object_rows.tolist()]
            partners = outcomes.partners[lanes].take(positions, axis=1)
            found_matches, true_matches = partner_tables(partners, found_codes, true_codes)
            true_matches = true_matches[:, object_rows]
            found_ignored = ~np.logical_or(*outcomes_in(outcomes, lanes, positions))
            # Most cells have no objects, and can share these.
            no_matches, no_flags = true_matches[:, :0], true_ignored[:0]
            with collector_paused():
                for label, image, first, stop, start, end in spans:
                    entries[(label * len(area_ranges) + area) * len(images) + image] = make(
                        images[image],
                        classes[label],
                        area_ranges[area],
                        scene.cap,
                        found_ids[first:stop],
                        true_ids[start:end],
                        found_matches[:, first:stop],
                        true_matches[:, start:end] if end > start else no_matches,
                        scores[first:stop],
                        true_ignored[start:end] if end > start else no_flags,
                        found_ignored[:, first:stop],
                    )
        return entries
