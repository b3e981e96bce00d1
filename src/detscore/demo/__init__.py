"""A small seeded data set: pictures, their labels, and the output of two simulated models."""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random

from detscore.demo.labels import object_labels, pose_labels
from detscore.demo.models import BETTER, WORSE, predict_objects, predict_poses
from detscore.demo.painting import paint
from detscore.demo.scenes import compose_scenes

__all__ = ["DemoFiles", "write_demo"]


@dataclass(frozen=True)
class DemoFiles:
    """Where the demo went: a folder of pictures, COCO ground truth and COCO results lists."""

    images: Path
    labels: Path
    better: Path
    worse: Path
    pose_labels: Path
    pose_better: Path
    pose_worse: Path


def write_demo(folder: Path, *, seed: int = 0) -> DemoFiles:
    """Draw the demo data set into `folder`. The same seed gives the same JSON bytes.

    Both models do worse on small objects and after dark, and confuse cars with vans. Among the
    vehicles' labels, three are missing, two have the wrong class, two are loose and one is
    repeated, so that a label audit has something to find.
    """
    rng = Random(seed)
    scenes = compose_scenes(rng)
    images = folder / "images"
    images.mkdir(parents=True, exist_ok=True)
    for scene in scenes:
        paint(scene).save(images / scene.file_name, quality=92, subsampling=0)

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
    )
