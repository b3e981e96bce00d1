"""A shape's labels as each labelling tool exports them, and as Open Images' CSV."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from benchmarks.data.detector import Detections
from benchmarks.data.label_folders import Folders, image_stem
from benchmarks.data.scene import Scene

CVAT_BOX = (
    '    <box label="{}" source="manual" occluded="0" xtl="{}" ytl="{}" xbr="{}" ybr="{}" '
    'z_order="0">\n    </box>\n'
)


class Picture(NamedTuple):
    stem: str
    width: int
    height: int
    objects: list[tuple[str, list[float]]]  # A class, and a box by its corners.


class Export(Folders):
    """With the predictions as COCO JSON."""

    def write(self, folder: Path) -> None:
        scene, found = self.drawn()
        self.write_labels(folder / self.TRUTH, list(self._pictures(scene)))
        self.write_predictions(folder, scene, found)
        (folder / "names.txt").write_text("\n".join(self.class_names) + "\n")

    def write_labels(self, path: Path, pictures: list[Picture]) -> None:
        raise NotImplementedError

    def _pictures(self, scene: Scene) -> Iterator[Picture]:
        names = [self.class_names[label] for label in scene.label.tolist()]
        objects = list(zip(names, _corners(scene).round(2).tolist(), strict=True))
        bounds = np.searchsorted(scene.image, np.arange(self.shape.images + 1))
        for at, size_wh in enumerate(scene.image_sizes_wh.tolist()):
            yield Picture(image_stem(at), *size_wh, objects[bounds[at] : bounds[at + 1]])


class CvatFile(Export):
    TRUTH: ClassVar[str] = "annotations.xml"

    def write_labels(self, path: Path, pictures: list[Picture]) -> None:
        labels = "".join(f"<label><name>{name}</name></label>" for name in self.class_names)
        lines = [f"<annotations>\n  <meta><task><labels>{labels}</labels></task></meta>\n"]
        for at, (stem, width, height, objects) in enumerate(pictures):
            lines += f'  <image id="{at}" name="{stem}.jpg" width="{width}" height="{height}">\n'
            lines += [*(CVAT_BOX.format(name, *box) for name, box in objects), "  </image>\n"]
        path.write_text("".join(lines) + "</annotations>\n")


class LabelMeFolder(Export):
    def write_labels(self, path: Path, pictures: list[Picture]) -> None:
        path.mkdir()
        plain = {"group_id": None, "description": "", "shape_type": "rectangle", "flags": {}}
        for stem, width, height, objects in pictures:
            shapes = [{"label": name, "points": [at[:2], at[2:]], **plain} for name, at in objects]
            document = {"version": "5.5.0", "flags": {}, "shapes": shapes}
            document |= {"imagePath": f"{stem}.jpg", "imageData": None}
            document |= {"imageHeight": height, "imageWidth": width}
            (path / f"{stem}.json").write_text(json.dumps(document, indent=2))


class LabelStudioFile(Export):
    TRUTH: ClassVar[str] = "export.json"

    def write_labels(self, path: Path, pictures: list[Picture]) -> None:
        tasks = [
            {
                "id": at,
                "annotations": [{"completed_by": 1, "result": list(_regions(picture))}],
                "data": {"image": f"/data/local-files/?d={picture.stem}.jpg"},
            }
            for at, picture in enumerate(pictures)
        ]
        path.write_text(json.dumps(tasks))


class OpenImagesFiles(Folders):
    """Only images with objects have predictions, since hotcoco knows of no others."""

    TRUTH: ClassVar[str] = "boxes.csv"
    PREDICTIONS: ClassVar[str] = "predictions.csv"

    def write(self, folder: Path) -> None:
        scene, found = self.drawn()
        header = "ImageID,LabelName,XMin,YMin,XMax,YMax"
        labels = (f"{line},0\n" for line in self._lines(scene, scene))
        (folder / self.TRUTH).write_text(f"{header},IsGroupOf\n{''.join(labels)}")
        known = np.isin(found.image, scene.image)
        rows = zip(self._lines(scene, found), found.score.tolist(), known, strict=True)
        lines = (f"{line},{score:.8f}\n" for line, score, is_known in rows if is_known)
        (folder / self.PREDICTIONS).write_text(f"{header},Score\n{''.join(lines)}")

    def _lines(self, scene: Scene, table: Scene | Detections) -> Iterator[str]:
        shares = _corners(table) / np.tile(scene.image_sizes_wh[table.image], 2)
        columns = table.image.tolist(), table.label.tolist(), *shares.round(6).T.tolist()
        return map("a{:015x},/m/0{:04x},{},{},{},{}".format, *columns)


def _corners(table: Scene | Detections) -> Any:
    corner, size = np.hsplit(table.boxes_xywh, 2)
    return np.hstack([corner, corner + size])


def _regions(picture: Picture) -> Iterator[dict[str, Any]]:
    across, down = 100 / picture.width, 100 / picture.height
    for at, (name, (left, top, right, bottom)) in enumerate(picture.objects):
        box = {"x": left * across, "y": top * down}
        box |= {"width": (right - left) * across, "height": (bottom - top) * down}
        yield {
            "original_width": picture.width,
            "original_height": picture.height,
            "image_rotation": 0,
            "value": {**box, "rotation": 0, "rectanglelabels": [name]},
            "id": f"region{at:04}",
            "from_name": "label",
            "to_name": "image",
            "type": "rectanglelabels",
            "origin": "manual",
        }
