"""Other protocols.

From two COCO JSON files. A row has no peer where none of them has the rule. hotcoco's mode for
Open Images also counts classes that nobody looked for, and so gives another figure.
"""

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.data.variants import CrowdPoseFiles
from benchmarks.workload import ALONE, OURS, Workload

HEADLINES = ("mAP50-95", "mAP50", "mAP75")

DEFAULT_WORKLOADS = {
    "protocol-crowdpose": Workload(
        CrowdPoseFiles(shapes.POSES),
        "`poses`; the peer gives no figures by crowding",
        task="keypoints",
        protocol="crowdpose",
        max_dets=20,
        tools=(OURS, "ultrafast-pycocotools"),
        figures=HEADLINES,
    ),
    **{
        f"protocol-{name}": Workload(
            CocoFiles(shapes.COCO), "`coco`", protocol=name, tools=ALONE, figures=("mAP50",)
        )
        for name in ("voc", "voc07", "openimages", "ultralytics")
    },
}
