"""On one thread, against peers on one thread."""

from dataclasses import replace

from benchmarks.workload import Target
from benchmarks.workloads.coco_json import DEFAULT_WORKLOADS as LARGE

DEFAULT_WORKLOADS = {
    f"one-thread-{name}": replace(LARGE[name], about="", threads=1, target=Target(speed_up=2))
    for name in ("coco", "dense", "objects365", "lvis", "masks", "masks-with-boxes", "poses")
}
