"""A large population of images, from which validation sets are drawn."""

from dataclasses import replace

import numpy as np

from benchmarks.data.detector import detect
from benchmarks.data.scene import make_scene
from benchmarks.data.shapes import Shape
from detscore import PROTOCOLS
from detscore.scoring.ranking import grouped
from detscore.scoring.scores import Scores
from detscore.tables.catalogs import Classes, Images
from detscore.tables.detections import AnyTable, GroundTruth, Predictions
from detscore.tables.sources import Source
from detscore.workers import Workers


class Population:
    """Labels, and the predictions of some models. `whole` holds each model's true figures."""

    def __init__(self, truth: GroundTruth, *models: Predictions, protocol: str = "coco") -> None:
        # Figures by size and by cap would only slow the simulation down.
        self.protocol = replace(PROTOCOLS[protocol], size_ranges=(), recall_caps=())
        self.tables = [truth, *models]
        self.groups = [grouped(table.image, len(truth.images)) for table in self.tables]
        self.whole = self._scored(self.tables, Workers())

    @classmethod
    def generated(cls, shape: Shape, models: int) -> "Population":
        """Two runs of one random detector, so equally good; then the second with wider boxes."""
        rng = np.random.default_rng(shape.seed)
        scene = make_scene(shape, rng)
        shared = {
            "images": Images.of_keys(range(shape.images)),
            "classes": Classes.of_ids(range(shape.classes)),
            "source": Source(shape.name, "generated"),
        }

        def columns(rows):
            image, label = rows.image.astype(np.int32), rows.label.astype(np.int32)
            return {**shared, "image": image, "label": label, "boxes_xywh": rows.boxes_xywh}

        never = np.zeros(shape.objects, bool)
        area = scene.boxes_xywh[:, 2:].prod(axis=1)
        truth = GroundTruth(
            **columns(scene), area=area, crowd=scene.crowd, difficult=never, marked_ignore=never
        )
        runs = detect(shape, scene, rng), detect(shape, scene, rng)
        first, second = (Predictions(**columns(run), score=run.score) for run in runs)
        looser = replace(second, boxes_xywh=second.boxes_xywh * [1, 1, 1.1, 1])
        return cls(truth, *(first, second, looser)[:models])

    def sample(self, image_count: int, rng: np.random.Generator) -> list[Scores]:
        """Each model's scores on images that are drawn independently of each other."""
        drawn = rng.integers(len(self.tables[0].images), size=image_count)
        tables = [_of_images(*each, drawn) for each in zip(self.tables, self.groups, strict=True)]
        return self._scored(tables, Workers(1))

    def _scored(self, tables: list, workers: Workers) -> list[Scores]:
        truth, *models = tables
        return [Scores(truth, each, "bbox", self.protocol, workers=workers) for each in models]


def _of_images(table: AnyTable, group, drawn) -> AnyTable:
    parts = [group.rows[group.starts[image] : group.starts[image + 1]] for image in drawn]
    image = np.repeat(np.arange(len(drawn), dtype=np.int32), [len(part) for part in parts])
    images = Images.of_keys(range(len(drawn)))
    return replace(table[np.concatenate(parts)], images=images, image=image)
