"""Small inputs.

The first call in a process, with whatever it imports on the way. A `script` is the whole process:
start-up, import, two paths to the summary, and exit.
"""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.coco_files import CocoFiles
from benchmarks.workload import NO_SLOWER, OURS, Target, Workload

BOXES = Workload(CocoFiles(shapes.SMALL), "200 images, 6k boxes", target=NO_SLOWER)
FIRST_CALLS = {
    "small": BOXES,
    "small-masks": replace(
        BOXES, data=CocoFiles(shapes.SMALL_MASKS), about="200 images, 6k masks", task="segm"
    ),
    "small-poses": replace(
        BOXES,
        data=CocoFiles(shapes.SMALL_POSES),
        about="200 images, 4k poses",
        task="keypoints",
        max_dets=20,
    ),
}
SCRIPTS = {
    f"script-{name}": replace(workload, interface="process", variant="script", target=Target())
    for name, workload in FIRST_CALLS.items()
}

DEFAULT_WORKLOADS = {
    **FIRST_CALLS,
    **SCRIPTS,
    "import": replace(
        SCRIPTS["script-small"],
        about="`script-small`, against `import numpy` alone",
        tools=(OURS, "numpy"),
        target=Target(extra_seconds=0.06),
        figures=(),
    ),
}
