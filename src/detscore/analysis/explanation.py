"""Why tools give different numbers for the same files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from detscore.analysis.causes import CAUSES
from detscore.protocols.benchmarks import default_protocol
from detscore.protocols.protocol import Protocol
from detscore.protocols.thresholds import threshold_name
from detscore.scoring.scores import Scores
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import InputError
from detscore.tables.tasks import Task

# The newest, the last before each change of its rule, and its forerunner.
YOLO_RELEASES = ("ultralytics", "ultralytics@8.4.175", "ultralytics@8.4.36", "yolov5")
OTHERS_BY_TASK: dict[Task, tuple[str, ...]] = {
    "bbox": ("voc07", "voc", *YOLO_RELEASES),
    "segm": YOLO_RELEASES,
    "keypoints": YOLO_RELEASES[:-1],
    "obb": ("dota", *YOLO_RELEASES[:-1]),
    "boundary": (),
}
USUAL_METRICS = ("mAP50-95", "mAP50")


@dataclass(frozen=True)
class Step:
    """One rule changed from `before` to `after`, on top of the steps before it."""

    cause: str
    change: float
    value: float
    """The metric once this step is taken."""
    before: str
    after: str


@dataclass(frozen=True)
class ProtocolScore:
    protocol: Protocol
    metrics: dict[str, float]
    primary: str
    signature: str


def applicable_protocols(truth: GroundTruth, task: Task) -> list[str]:
    """Those whose tools score this task. Some need fields that only their own labels carry."""
    names = ["coco", default_protocol(truth, task).name]
    usual = truth.source.usual_protocol
    if usual in ("dota", "openimages") and task in ("bbox", "segm"):
        names.append(usual)
    return list(dict.fromkeys([*names, *OTHERS_BY_TASK[task]]))


class Gap:
    """Splits the gap between two results, where `score` gives the same tables' under any rule."""

    def __init__(
        self,
        start: Scores,
        end: Scores,
        others: Iterable[Protocol],
        score: Callable[[Protocol], Scores],
    ) -> None:
        self.start, self.task = start, start.task
        self.from_protocol, self.to_protocol = start.protocol.name, end.protocol.name
        self.metric = _common_metric(start, end)
        self.gap = end.metrics[self.metric] - start.metrics[self.metric]
        self.steps = list(_steps(start, end, self.metric, score))
        """They add up to the `gap`."""
        self.warnings = list(dict.fromkeys([*start.warnings, *end.warnings]))

        ends = {each.protocol.name: _kept(each) for each in (start, end)}
        self.protocols: dict[str, ProtocolScore] = {}
        self.skipped: dict[str, str] = {}
        """Why a protocol for this task cannot score these files."""
        for protocol in others:
            try:
                self.protocols[protocol.name] = ends.get(protocol.name) or _kept(score(protocol))
            except InputError as error:
                self.skipped[protocol.name] = str(error)
        self.protocols |= ends

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """Each protocol's metrics."""
        return {name: each.metrics for name, each in self.protocols.items()}


def _kept(scores: Scores) -> ProtocolScore:
    return ProtocolScore(scores.protocol, scores.metrics, scores.primary, scores.signature)


def _common_metric(start: Scores, end: Scores) -> str:
    for metric in (*USUAL_METRICS, *start.weighted):
        if metric in start.metrics and metric in end.metrics:
            return metric
    raise InputError(
        f"{start.protocol.name} gives {start.primary} and {end.protocol.name} gives {end.primary}, "
        "so there is no one figure to explain. Give both the same thresholds with --iou."
    )


def _steps(
    start: Scores, end: Scores, metric: str, score: Callable[[Protocol], Scores]
) -> Iterator[Step]:
    protocol, goal, value = _only(metric, start), _only(metric, end), start.metrics[metric]
    for name, fields, rule in CAUSES:
        changed = replace(protocol, **{field: getattr(goal, field) for field in fields})
        if changed == protocol:
            continue
        reached = score(changed).metrics[metric]
        before, after = rule(protocol, start.task), rule(changed, start.task)
        # Fields that this task never reads make no step.
        if before != after or abs(reached - value) > 0:
            yield Step(name, reached - value, reached, before, after)
        protocol, value = changed, reached


def _only(metric: str, scores: Scores) -> Protocol:
    """The protocol, its cap already settled, with no figures but this one."""
    thresholds = scores.protocol.iou_thresholds
    if metric != scores.primary:
        thresholds = tuple(each for each in thresholds if f"mAP{threshold_name(each)}" == metric)
    return replace(
        scores.protocol,
        iou_thresholds=thresholds,
        size_ranges=(),
        recall_caps=(),
        class_groups=(),
        image_groups=(),
    )
