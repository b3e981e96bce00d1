"""A user's folder, with the files that the manual's examples name. All hold the demo's data."""

import json
import shutil

import pyarrow.parquet as pq

import detscore
from detscore.demo import write_demo
from support.scenes import write

LABELS = ["GT", "gt.json", "labels.json", "instances_val.json"]
BETTER = ["PRED", "pred.json", "predictions.json", "new.json", "b.json", "c.json"]
BETTER += ["output/inference/coco_instances_results.json"]
WORSE = ["old.json", "a.json"]
RUNS = ["results.csv", *(f"runs/{run}/results.csv" for run in ("a", "b", "detect/train"))]
LOG = "epoch,metrics/mAP50(B),metrics/mAP50-95(B)\n1,0.5,0.3\n2,0.7,0.4\n3,0.6,0.35\n"


def write_project(folder):
    demo = write_demo(folder / "demo")
    (folder / "demo/.detscore-demo").touch()
    labels, better, worse = (
        json.loads(path.read_text()) for path in (demo.labels, demo.better, demo.worse)
    )
    for image in labels["images"]:
        image["weather"] = image["time_of_day"]
    labels["categories"][-1]["name"] = "bus"
    for record in (*better, *worse):
        del record["segmentation"]
    # As Ultralytics saves them: by the pictures' stems, with classes from 1.
    by_stem = [record | {"image_id": f"{record['image_id']:03}"} for record in better]
    saved = ["runs/detect/val/predictions.json", "runs/val/predictions.json"]
    for names, content in [(LABELS, labels), (BETTER, better), (WORSE, worse), (saved, by_stem)]:
        for name in names:
            write(_placed(folder / name), content)
    for name in RUNS:
        _placed(folder / name).write_text(LOG)
    shutil.copytree(demo.images, folder / "images")
    shutil.copytree(demo.obb_labels, folder / "labelTxt")
    shutil.copytree(demo.obb_better, folder / "task1_results")
    _write_label_folders(folder)
    _write_tables(folder)


def _placed(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_label_folders(folder):
    gt, pred, made = folder / "gt.json", folder / "pred.json", folder / "yolo"
    detscore.convert(gt, made, to="yolo", task="bbox", copy_images=True)
    shutil.copytree(made, folder, dirs_exist_ok=True)
    with (folder / "data.yaml").open("a") as config:
        config.write("test: images/val\n")
    detscore.convert(pred, folder / "runs/predict", to="yolo", gt=gt)
    shutil.copytree(folder / "runs/predict/labels", folder / "runs/val/labels")
    detscore.convert(gt, folder / "VOCdevkit/VOC2007", to="voc")
    sets = folder / "VOCdevkit/VOC2007/ImageSets/Main"
    shutil.copy(sets / "val.txt", sets / "test.txt")
    detscore.convert(pred, folder / "results", to="voc", gt=gt)


def _write_tables(folder):
    for name in ("labels.csv", "labels.parquet", "gt.parquet"):
        detscore.convert(folder / "gt.json", folder / name, task="bbox")
    for name in ("predictions.parquet", "predictions/part-0.parquet"):
        detscore.convert(folder / "pred.json", folder / name)
    table = pq.read_table(folder / "predictions.parquet")
    names = [{"image_id": "frame", "score": "p"}.get(name, name) for name in table.column_names]
    pq.write_table(
        table.rename_columns(names).replace_schema_metadata(), folder / "runs/part-0.parquet"
    )
