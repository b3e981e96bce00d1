"""Plots of results, comparisons and training runs.

Each takes its subject and an optional matplotlib `ax`, and returns the axes that it drew on:
`detscore.plot.precision_recall(result).figure.savefig("curves.png")`.
"""

from detscore.present.plots.breakdowns import ap_by_class, ap_by_iou, ap_by_size
from detscore.present.plots.curves import precision_recall, precision_recall_by_class, score_curves
from detscore.present.plots.mistakes import calibration, confusion_matrix, error_gains
from detscore.present.plots.models import class_differences, comparison, differences
from detscore.present.plots.pictures import image
from detscore.present.plots.training import history, losses

__all__ = [
    "ap_by_class",
    "ap_by_iou",
    "ap_by_size",
    "calibration",
    "class_differences",
    "comparison",
    "confusion_matrix",
    "differences",
    "error_gains",
    "history",
    "image",
    "losses",
    "precision_recall",
    "precision_recall_by_class",
    "score_curves",
]
