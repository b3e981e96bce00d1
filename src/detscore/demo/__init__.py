"""A small seeded data set: pictures, their labels, and the output of two simulated models."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL.Image import Image

from detscore.demo.aerial import compose_views, view_parts, write_labels, write_predictions
from detscore.demo.labels import object_labels, pose_labels
from detscore.demo.models import BETTER, WORSE, predict_objects, predict_poses
from detscore.demo.painting import paint, paint_parts
from detscore.demo.scenes import compose_scenes

__all__ = ["DemoFiles", "write_demo"]


@dataclass(frozen=True)
class DemoFiles:
    """Where the demo went: pictures, COCO ground truth and results lists, and DOTA's folders."""

    images: Path
    labels: Path
    better: Path
    worse: Path
    pose_labels: Path
    pose_better: Path
    pose_worse: Path
    obb_images: Path
    obb_labels: Path
    obb_better: Path
    obb_worse: Path


def write_demo(folder: Path, *, seed: int = 0) -> DemoFiles:
    """Draw the demo data set into `folder`. The same seed gives the same labels and predictions.

    Both models do worse on small objects and after dark, and confuse cars with vans. Among the
    vehicles' labels, three are missing, two have the wrong class, two are loose and one is
    repeated, so that a label audit has something to find.
    """
    rng = Random(seed)
    scenes = compose_scenes(rng)
    # A generator of its own, so that a change in one set never moves the other.
    aerial_rng, aerial = Random(f"aerial {seed}"), folder / "aerial"
    views = compose_views(aerial_rng)

    def save(pictures: Iterable[tuple[str, Image]], place: Path) -> Path:
        place.mkdir(parents=True, exist_ok=True)
        for name, picture in pictures:
            picture.save(place / name, quality=92, subsampling=0)
        return place

    images = save(((scene.file_name, paint(scene)) for scene in scenes), folder / "images")
    from_above = ((f"{view.name}.jpg", paint_parts(view_parts(view))) for view in views)

    def write(name: str, content: object) -> Path:
        path = folder / f"{name}.json"
        path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
        return path

    return DemoFiles(
        images=images,
        labels=write("labels", object_labels(scenes, rng)),
        better=write("better", predict_objects(scenes, BETTER, rng)),
        worse=write("worse", predict_objects(scenes, WORSE, rng)),
        pose_labels=write("pose_labels", pose_labels(scenes)),
        pose_better=write("pose_better", predict_poses(scenes, BETTER, rng)),
        pose_worse=write("pose_worse", predict_poses(scenes, WORSE, rng)),
        obb_images=save(from_above, aerial / "images"),
        obb_labels=write_labels(views, aerial / "labelTxt"),
        obb_better=write_predictions(views, BETTER, aerial_rng, aerial / "better"),
        obb_worse=write_predictions(views, WORSE, aerial_rng, aerial / "worse"),
    )
