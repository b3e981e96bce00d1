"""Label formats.

The `coco` shape, unless another is named. hotcoco reads only the labels of these formats, so where
it is the peer, the predictions are COCO JSON, except in Open Images'.
"""

from dataclasses import replace
from typing import Any

from benchmarks.data import shapes
from benchmarks.data.label_exports import CvatFile, LabelMeFolder, LabelStudioFile, OpenImagesFiles
from benchmarks.data.label_folders import (
    DotaFolder,
    Folders,
    VocFolder,
    VocResults,
    YoloFolder,
    YoloPoses,
    YoloSegments,
    YoloText,
)
from benchmarks.workload import NO_SLOWER, OURS, Workload

# Aerial pictures: large, with many small objects.
DOTA = shapes.Shape(
    "dota",
    images=200,
    classes=15,
    objects=12_600,
    predictions_per_image=200,
    image_sizes_wh=((4000, 4000), (2048, 1536), (1024, 1024)),
    object_side=0.02,
    object_side_spread=0.6,
)
TENTH = replace(shapes.COCO, name="tenth", images=500, objects=3_700)


def _folders(data: Folders, about: str, *peers: str, **others: Any) -> Workload:
    figures = ("mAP50-95", "mAP50", "mAP75")
    usual = Workload(data, about, interface="folders", tools=(OURS, *peers), figures=figures)
    return replace(usual, **others)


DEFAULT_WORKLOADS = {
    "yolo": _folders(YoloFolder(shapes.COCO), "YOLO labels, sizes from the pictures", "hotcoco"),
    "yolo-text": _folders(YoloText(shapes.COCO), "The same, with predictions as text files"),
    "yolo-segments": _folders(YoloSegments(shapes.MASKS), "`masks`, as polygons", task="segm"),
    "yolo-poses": _folders(YoloPoses(shapes.POSES), "`poses`, as text files", task="keypoints"),
    "voc": _folders(VocFolder(shapes.COCO), "VOC's XML files", "hotcoco"),
    "voc-results": _folders(VocResults(shapes.COCO), "The same, with a result file for each class"),
    "open-images": _folders(OpenImagesFiles(shapes.COCO), "Two CSV files", "hotcoco"),
    "cvat": _folders(CvatFile(shapes.COCO), "CVAT's XML file", "hotcoco"),
    "labelme": _folders(LabelMeFolder(shapes.COCO), "LabelMe's JSON files"),
    "label-studio": _folders(LabelStudioFile(shapes.COCO), "Label Studio's JSON file"),
    "dota": _folders(
        DotaFolder(DOTA),
        "200 images, 40k oriented boxes",
        "dotadevkit",
        task="obb",
        protocol="dota",
        figures=("mAP50",),
    ),
    "yolo-small": _folders(YoloFolder(shapes.SMALL), "`small`", "hotcoco", target=NO_SLOWER),
    "voc-small": _folders(VocFolder(shapes.SMALL), "`small`", "hotcoco", target=NO_SLOWER),
}

# globox and supervision take minutes on the whole set, and round boxes to 32 bits or to pixels.
EXTRA_WORKLOADS = {
    f"{name}-tenth": _folders(data(TENTH), f"A tenth of `{name}`", *peers, tolerance=1e-3)
    for name, data, peers in (
        ("yolo", YoloFolder, ("hotcoco", "supervision")),
        ("yolo-text", YoloText, ("globox",)),
        ("voc", VocFolder, ("hotcoco", "globox")),
    )
}
