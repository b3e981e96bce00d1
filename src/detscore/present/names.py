"""What tables, plots, pages and JSON all call things."""

from detscore.scoring.scores import Scores
from detscore.tables.tasks import Task

TASK_NAMES = {
    "bbox": "Boxes",
    "segm": "Masks",
    "keypoints": "Poses",
    "obb": "Oriented boxes",
    "boundary": "Mask boundaries",
}
ERROR_NAMES = {
    "cls": "wrong class",
    "loc": "loosely placed",
    "both": "wrong class and place",
    "dupe": "duplicate",
    "bkg": "on background",
    "miss": "missed object",
}
USUAL_HEADLINES = ("mAP50", "mAP75", "mAP50-95")


def headline_names(scores: Scores) -> list[str]:
    """Rising in strictness, as YOLO's table has them: mAP50, mAP75, mAP50-95."""
    primary, *others = scores.weighted
    return [*others, primary]


def overlap_name(scores: Scores) -> str:
    if scores.task == "obb" and scores.protocol.oriented_overlap == "probiou":
        return "ProbIoU"
    return "OKS" if scores.task == "keypoints" else "IoU"


def threshold_name(iou: float) -> str:
    """Two places, or more if it has them."""
    return f"{iou:.2f}" if round(iou, 2) == iou else f"{iou:g}"


def ultralytics_letter(task: Task) -> str:
    """As in its mAP50(B)."""
    return {"segm": "M", "boundary": "M", "keypoints": "P"}.get(task, "B")
