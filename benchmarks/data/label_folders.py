"""A shape as the folders that YOLO, Pascal VOC and DOTA keep."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from benchmarks.data import poses
from benchmarks.data.detector import Detections, detect
from benchmarks.data.scene import Floats, Integers, Scene, make_scene, place_in_boxes
from benchmarks.data.shapes import Shape

VOC_FILE = """<annotation>
	<folder>synthetic</folder>
	<filename>{}.jpg</filename>
	<size>
		<width>{}</width>
		<height>{}</height>
		<depth>3</depth>
	</size>
	<segmented>0</segmented>
{}</annotation>
"""
VOC_OBJECT = """	<object>
		<name>{}</name>
		<pose>Unspecified</pose>
		<truncated>0</truncated>
		<difficult>0</difficult>
		<bndbox>
			<xmin>{}</xmin>
			<ymin>{}</ymin>
			<xmax>{}</xmax>
			<ymax>{}</ymax>
		</bndbox>
	</object>
"""


@dataclass(frozen=True)
class Folders:
    shape: Shape

    TRUTH: ClassVar[str] = "truth"
    PREDICTIONS: ClassVar[str] = "predictions.json"

    @property
    def name(self) -> str:
        return f"{type(self).__name__.lower()}-{self.shape.name}"

    @property
    def class_names(self) -> list[str]:
        return [f"class{label:03}" for label in range(self.shape.classes)]

    def drawn(self) -> tuple[Scene, Detections]:
        rng = np.random.default_rng(self.shape.seed)
        scene = make_scene(self.shape, rng)
        return scene, detect(self.shape, scene, rng)

    def by_image(self, image: Integers, lines: list[str]) -> Iterator[tuple[str, str]]:
        """Each image's stem and text, from lines that are grouped by image."""
        bounds = np.searchsorted(image, np.arange(self.shape.images + 1))
        for at in range(self.shape.images):
            yield image_stem(at), "".join(lines[bounds[at] : bounds[at + 1]])

    def write_predictions(self, folder: Path, scene: Scene, found: Detections) -> None:
        """As COCO JSON. Images and classes count from 1, as the peers number those of a folder."""
        columns = (
            found.image + 1,
            found.label + 1,
            found.boxes_xywh.round(2),
            found.score.round(5),
        )
        keys = ("image_id", "category_id", "bbox", "score")
        rows = zip(*(column.tolist() for column in columns), strict=True)
        records = [dict(zip(keys, row, strict=True)) for row in rows]
        (folder / self.PREDICTIONS).write_text(json.dumps(records))


class YoloFolder(Folders):
    """Labels, pictures and a data.yaml, with the predictions as COCO JSON."""

    def write(self, folder: Path) -> None:
        scene, found = self.drawn()
        labels, images = folder / self.TRUTH / "labels", folder / self.TRUTH / "images"
        self.write_rows(labels, scene, scene)
        images.mkdir()
        pictures = {size: _blank_jpeg(size) for size in self.shape.image_sizes_wh}
        for at, size in enumerate(scene.image_sizes_wh.tolist()):
            (images / f"{image_stem(at)}.jpg").write_bytes(pictures[tuple(size)])
        (labels / "data.yaml").write_text(f"nc: {self.shape.classes}\nnames: {self.class_names}\n")
        self.write_predictions(folder, scene, found)

    def write_rows(self, folder: Path, scene: Scene, table: Scene | Detections) -> None:
        rows = self.row_numbers(scene, table)
        if isinstance(table, Detections):
            rows = [[*row, score] for row, score in zip(rows, table.score.tolist(), strict=True)]
        lines = [
            f"{label}{' %g' * len(row) % tuple(row)}\n"
            for label, row in zip(table.label.tolist(), rows, strict=True)
        ]
        folder.mkdir(parents=True)
        for stem, text in self.by_image(table.image, lines):
            (folder / f"{stem}.txt").write_text(text)

    def row_numbers(self, scene: Scene, table: Scene | Detections) -> list[list[float]]:
        corner, size = np.hsplit(table.boxes_xywh, 2)
        frames = np.tile(scene.image_sizes_wh[table.image], 2)
        return (np.hstack([corner + size / 2, size]) / frames).tolist()


class YoloText(YoloFolder):
    """The predictions too are a text file for each image, as `save_txt` writes them."""

    PREDICTIONS: ClassVar[str] = "predictions"

    def write_predictions(self, folder: Path, scene: Scene, found: Detections) -> None:
        self.write_rows(folder / self.PREDICTIONS, scene, found)


class YoloSegments(YoloText):
    """On both sides, ellipses of 10 to 50 vertices."""

    def row_numbers(self, scene: Scene, table: Scene | Detections) -> list[list[float]]:
        rng = np.random.default_rng(self.shape.seed)
        shares = table.boxes_xywh / np.tile(scene.image_sizes_wh[table.image], 2)
        turns = [np.exp(2j * np.pi * np.arange(count) / count) for count in range(10, 50)]
        rings = [(1 + np.column_stack([turn.real, turn.imag])) / 2 for turn in turns]
        chosen = zip(rng.integers(len(rings), size=len(shares)), shares, strict=True)
        return [place_in_boxes(rings[at], box).ravel().tolist() for at, box in chosen]


class YoloPoses(YoloText):
    """A box and 17 keypoints on both sides."""

    def row_numbers(self, scene: Scene, table: Scene | Detections) -> list[list[float]]:
        rng = np.random.default_rng(self.shape.seed)
        true_poses = poses.random_poses(len(scene.label), rng)
        if isinstance(table, Detections):
            flat = poses.predicted_keypoints(true_poses, table, rng)["keypoints"]
        else:
            flat = poses.labelled_keypoints(scene, true_poses, rng)["keypoints"]
        frames = np.insert(scene.image_sizes_wh[table.image], 2, 1, axis=1)
        points = flat / np.tile(frames, len(poses.STANDING))
        return np.hstack([super().row_numbers(scene, table), points]).tolist()


class VocFolder(Folders):
    """hotcoco takes 1 from xmin and ymin, so it gets a copy in which they are 1 higher."""

    def write(self, folder: Path) -> None:
        scene, found = self.drawn()
        corner, size = np.hsplit(scene.boxes_xywh, 2)
        corners = np.hstack([corner, corner + size]).round().astype(int)
        self.write_labels(folder / self.TRUTH, scene, corners)
        self.write_labels(folder / f"{self.TRUTH}-from-1", scene, corners + np.array([1, 1, 0, 0]))
        self.write_predictions(folder, scene, found)

    def write_labels(self, root: Path, scene: Scene, corners: Integers) -> None:
        names = self.class_names
        objects = [
            VOC_OBJECT.format(names[label], *box)
            for label, box in zip(scene.label.tolist(), corners.tolist(), strict=True)
        ]
        (root / "Annotations").mkdir(parents=True)
        files = zip(self.by_image(scene.image, objects), scene.image_sizes_wh, strict=True)
        for (stem, text), size_wh in files:
            (root / f"Annotations/{stem}.xml").write_text(VOC_FILE.format(stem, *size_wh, text))
        (root / "labels.txt").write_text("\n".join(names) + "\n")


class VocResults(VocFolder):
    """The predictions are a comp4 file for each class."""

    PREDICTIONS: ClassVar[str] = "predictions"

    def write_predictions(self, folder: Path, scene: Scene, found: Detections) -> None:
        corner, size = np.hsplit(found.boxes_xywh, 2)
        numbers = np.column_stack([found.image + 1, found.score, corner, corner + size])
        (folder / self.PREDICTIONS).mkdir()
        for label, name in enumerate(self.class_names):
            path = folder / self.PREDICTIONS / f"comp4_det_test_{name}.txt"
            np.savetxt(path, numbers[found.label == label], "%06d %.6f %.2f %.2f %.2f %.2f")


class DotaFolder(Folders):
    """labelTxt and Task1 files, with a tenth of the objects marked difficult."""

    PREDICTIONS: ClassVar[str] = "predictions"

    def write(self, folder: Path) -> None:
        scene, found = self.drawn()
        rng, names = np.random.default_rng(self.shape.seed), self.class_names
        angles = rng.uniform(0, np.pi, len(scene.label))
        difficult = rng.random(len(angles)) < 0.1
        rows = zip(_corners(scene.boxes_xywh, angles), scene.label, difficult, strict=True)
        lines = [f"{corners} {names[label]} {flag:d}\n" for corners, label, flag in rows]
        labels = folder / self.TRUTH / "labelTxt"
        labels.mkdir(parents=True)
        for stem, text in self.by_image(scene.image, lines):
            (labels / f"{stem}.txt").write_text(f"imagesource:synthetic\ngsd:0.2\n{text}")
        (folder / self.TRUTH / "images.txt").write_text(
            "\n".join(map(image_stem, range(self.shape.images)))
        )

        count = len(found.score)
        angles = found.inherit(angles, rng.uniform(0, np.pi, count)) + rng.normal(0, 0.05, count)
        corners = _corners(found.boxes_xywh, angles)
        (folder / self.PREDICTIONS).mkdir()
        for label, name in enumerate(names):
            # Unrounded scores: the devkit ranks tied ones in no defined order.
            lines = [
                f"{image_stem(found.image[row])} {found.score[row]} {corners[row]}\n"
                for row in np.flatnonzero(found.label == label)
            ]
            (folder / self.PREDICTIONS / f"Task1_{name}.txt").write_text("".join(lines))


def image_stem(image: int) -> str:
    return f"{image + 1:06}"


def _blank_jpeg(size_wh: tuple[int, int]) -> bytes:
    from PIL import Image

    Image.new("RGB", size_wh).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


def _corners(boxes_xywh: Floats, angles: Floats) -> list[str]:
    """Each box turned about its centre, as the text of eight numbers."""
    x, y, width, height = boxes_xywh.T[:, :, None]
    reach = np.array([-1, 1, 1, -1]) * width + 1j * np.array([-1, -1, 1, 1]) * height
    points = x + width / 2 + 1j * (y + height / 2) + reach / 2 * np.exp(1j * angles[:, None])
    return [" ".join(f"{number:.1f}" for number in row) for row in points.view(float).tolist()]
