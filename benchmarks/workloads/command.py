"""The whole command.

Start-up and exit included, with JSON as the output. Each peer runs its shortest script, and hotcoco
its `coco` command as well. The Rust binaries that hotcoco and vernier offer through cargo are not
timed.
"""

from dataclasses import replace

from benchmarks.data import shapes
from benchmarks.data.two_models import TwoModels
from benchmarks.workload import ALL_TOOLS, ALONE, OURS, Target, Workload
from benchmarks.workloads.coco_json import DEFAULT_WORKLOADS as LARGE
from benchmarks.workloads.protocols import HEADLINES
from benchmarks.workloads.small import BOXES as SMALL

WITH_HOTCOCO = (OURS, "hotcoco", "hotcoco-command")
EVERY_WAY = (*ALL_TOOLS, "hotcoco-command")
DIAGNOSIS = "Against hotcoco's error types, calibration and label check"


def _command(workload: Workload, command: str, **changes: object) -> Workload:
    """Only the large shapes have a target."""
    target = Target() if workload is SMALL else Target(speed_up=1.5)
    process = {"interface": "process", "variant": command, "figures": HEADLINES}
    return replace(workload, **process, target=target, **changes)


DEFAULT_WORKLOADS = {
    **{
        f"eval-{name}": _command(LARGE[name], "eval", tools=EVERY_WAY)
        for name in ("coco", "masks", "poses")
    },
    # On these, hotcoco's command would take longer than the rest of this section.
    **{f"eval-{name}": _command(LARGE[name], "eval") for name in ("objects365", "lvis")},
    "eval-small": _command(SMALL, "eval", tools=EVERY_WAY),
    "ci-coco": _command(LARGE["coco"], "eval --ci", about="1,000 resamples", tools=ALONE),
    "ci-small": _command(SMALL, "eval --ci", about="1,000 resamples", tools=ALONE),
    "diagnose-coco": _command(LARGE["coco"], "diagnose", about=DIAGNOSIS, tools=WITH_HOTCOCO),
    "diagnose-small": _command(SMALL, "diagnose", about=DIAGNOSIS, tools=WITH_HOTCOCO),
    "compare-coco": _command(
        LARGE["coco"],
        "compare",
        data=TwoModels(shapes.COCO),
        about="Two models, 1,000 resamples; hotcoco takes over a minute",
        tools=ALONE,
    ),
    "compare-small": _command(
        SMALL,
        "compare",
        data=TwoModels(shapes.SMALL),
        about="Two models, 1,000 resamples",
        tools=(OURS, "hotcoco-command"),
    ),
    "explain-coco": _command(LARGE["coco"], "explain", about="Every protocol", tools=ALONE),
    "explain-small": _command(SMALL, "explain", about="Every protocol", tools=ALONE),
}
