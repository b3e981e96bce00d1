"""From folders of small label files to the summary."""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.label_folders import DotaFolder, VocFolder, YoloFolder, YoloText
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


def _folders(data: YoloFolder | VocFolder, *peers: str, tolerance: float = 1e-9) -> Workload:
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

# globox and supervision take minutes on the whole set, and round boxes to 32 bits or to pixels.
EXTRA_WORKLOADS = {
    "yolo-text": _folders(YoloText(shapes.COCO)),
    "yolo-text-tenth": _folders(YoloText(TENTH), "globox", tolerance=1e-3),
    "yolo-tenth": _folders(YoloFolder(TENTH), "hotcoco", "supervision", tolerance=1e-3),
    "voc-tenth": _folders(VocFolder(TENTH), "hotcoco", "globox", tolerance=1e-3),
}
