"""The protocols side by side, and the steps from one's number to another's."""

from dataclasses import asdict
from typing import Any, NamedTuple

from detscore.analysis.explanation import Gap, ProtocolScore
from detscore.present.json_output import json_document
from detscore.present.layout import Grid, Paragraph, Part, fine_share, share, signed
from detscore.present.names import TASK_NAMES, USUAL_HEADLINES, ultralytics_letter
from detscore.tables.tasks import Task


class Tool(NamedTuple):
    name: str
    words: dict[str, str]
    """What it calls our metrics, with {} for Ultralytics' letter for the task."""


COCO_WORDS = {"mAP50-95": "AP", "mAP50": "AP50", "mAP75": "AP75"}
TOOLS = {
    "coco": Tool("pycocotools", COCO_WORDS),
    "lvis": Tool("lvis-api", COCO_WORDS),
    "crowdpose": Tool("xtcocotools", COCO_WORDS),
    "voc07": Tool("VOC devkit 2007", {"mAP50": "mAP"}),
    "voc": Tool("VOC devkit 2010+", {"mAP50": "mAP"}),
    "dota": Tool("DOTA devkit", {"mAP50": "map"}),
    "openimages": Tool("Open Images", {"mAP50": "mAP@0.5IOU"}),
    "ultralytics": Tool("Ultralytics", {"mAP50-95": "mAP50-95({})", "mAP50": "mAP50({})"}),
    "yolov5": Tool("YOLOv5", {"mAP50-95": "mAP50-95", "mAP50": "mAP50"}),
}


def tool_of(score: ProtocolScore, task: Task) -> Tool:
    """With words only for the metrics that were computed. A user's own protocol has none."""
    name, words = TOOLS.get(score.protocol.name.partition("@")[0], Tool("", {}))
    # pycocotools never lifts its cap, so the figure is not one that it would print.
    if score.protocol.name == "coco" and score.protocol.max_dets is None:
        name += ", with no cap"
    letter = ultralytics_letter(task)
    return Tool(
        name, {ours: word.format(letter) for ours, word in words.items() if ours in score.metrics}
    )


def explanation_view(gap: Gap, *, percent: bool = False) -> list[Part]:
    start, end = (gap.scores[name][gap.metric] for name in (gap.from_protocol, gap.to_protocol))
    parts: list[Part] = [
        Paragraph([f"{TASK_NAMES[gap.task]}, under each protocol"], strong=True),
        _protocol_grid(gap, percent),
    ]
    if any("@" in name for name in gap.protocols):
        parts.append(
            Paragraph(["Ultralytics' rule has changed: ultralytics@X is that of release X."])
        )
    if gap.skipped:
        parts.append(Paragraph([f"Not under {name}: {why}" for name, why in gap.skipped.items()]))

    def figure(value: float) -> str:
        return fine_share(value, percent)

    rows = [
        [step.cause, step.before, step.after, signed(step.change, percent), figure(step.value)]
        for step in gap.steps
    ]
    total = ["all", "", "", signed(gap.gap, percent), figure(end)]
    header = ["Rule", gap.from_protocol, gap.to_protocol, "Change", gap.metric]
    title = (
        f"From {figure(start)} under {gap.from_protocol} to {figure(end)} under {gap.to_protocol}"
    )
    return [
        *parts,
        Paragraph([f"{title}, one rule at a time"], strong=True),
        Grid(header, rows, [total], text_columns=3),
    ]


def _protocol_grid(gap: Gap, percent: bool) -> Grid:
    computed = {name for metrics in gap.scores.values() for name in metrics}
    primaries = (each.primary for each in gap.protocols.values())
    columns = [name for name in dict.fromkeys([*USUAL_HEADLINES, *primaries]) if name in computed]
    rows = []
    for name, score in gap.protocols.items():
        tool = tool_of(score, gap.task)
        word = tool.words.get(score.primary, "")
        called = (
            word if not word or word.startswith(score.primary) else f"{word} (= {score.primary})"
        )
        figures = (share(score.metrics.get(each, float("nan")), percent) for each in columns)
        rows.append([name, tool.name, called, *figures])
    return Grid(["Protocol", "Tool", "Its headline", *columns], rows, text_columns=3)


def explanation_json(gap: Gap) -> dict[str, Any]:
    tools = {name: tool_of(score, gap.task) for name, score in gap.protocols.items()}
    return json_document(
        {
            "task": gap.task,
            "scores": gap.scores,
            "tools": {
                name: {"tool": tool, "names": words} for name, (tool, words) in tools.items()
            },
            "signatures": {name: score.signature for name, score in gap.protocols.items()},
            "skipped": gap.skipped,
            "from": gap.from_protocol,
            "to": gap.to_protocol,
            "metric": gap.metric,
            "gap": gap.gap,
            "steps": [asdict(step) for step in gap.steps],
            "warnings": gap.warnings,
        }
    )
