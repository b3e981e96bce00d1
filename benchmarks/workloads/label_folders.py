"""From folders of small label files, or a labelling tool's export, to the summary."""

from dataclasses import replace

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
from benchmarks.workload import Workload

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


def _folders(data: Folders, *peers: str, tolerance: float = 1e-9) -> Workload:
    tools = ("detscore", *peers)
    figures = ("mAP50-95", "mAP50", "mAP75")
    return Workload(data, interface="folders", tools=tools, figures=figures, tolerance=tolerance)


DEFAULT_WORKLOADS = {
    # hotcoco reads the labels alone, so both get the predictions as COCO JSON.
    "yolo": _folders(YoloFolder(shapes.COCO), "hotcoco"),
    "voc": _folders(VocFolder(shapes.COCO), "hotcoco"),
    "dota": Workload(
        DotaFolder(DOTA),
        task="obb",
        protocol="dota",
        interface="folders",
        tools=("detscore", "dotadevkit"),
        figures=("mAP50",),
    ),
}

EXTRA_WORKLOADS = {
    "cvat": _folders(CvatFile(shapes.COCO), "hotcoco"),
    "open-images": _folders(OpenImagesFiles(shapes.COCO), "hotcoco"),
    # No fast peer reads these.
    "labelme": _folders(LabelMeFolder(shapes.COCO)),
    "label-studio": _folders(LabelStudioFile(shapes.COCO)),
    "voc-results": _folders(VocResults(shapes.COCO)),
    "yolo-text": _folders(YoloText(shapes.COCO)),
    "yolo-segments": replace(_folders(YoloSegments(shapes.MASKS)), task="segm"),
    "yolo-poses": replace(_folders(YoloPoses(shapes.POSES)), task="keypoints"),
    # globox and supervision take minutes on the whole set, and round boxes to 32 bits or to pixels.
    "yolo-text-tenth": _folders(YoloText(TENTH), "globox", tolerance=1e-3),
    "yolo-tenth": _folders(YoloFolder(TENTH), "hotcoco", "supervision", tolerance=1e-3),
    "voc-tenth": _folders(VocFolder(TENTH), "hotcoco", "globox", tolerance=1e-3),
}
