"""A stand-in for torchmetrics' `MeanAveragePrecision`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from detscore.api.evaluation import warned
from detscore.api.evaluator import Evaluator
from detscore.formats.memory.boxes import BoxFormat
from detscore.integrations.torchmetrics_figures import (
    checked_settings,
    class_figures_of,
    class_ids,
    results_of,
    summary_of,
)

try:
    from torchmetrics import Metric
except ImportError:

    class Metric:  # type: ignore[no-redef]
        """What is used of torchmetrics' base class, so that only its own users need it."""

        def __init__(
            self, *, sync_on_compute: bool = True, process_group: Any = None, **_: Any
        ) -> None:
            self.sync_on_compute = sync_on_compute
            self.process_group = process_group

        def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
            return self.forward(*args, **kwargs)

        def to(self, *_: Any, **__: Any) -> Any:
            return self

        def reset(self) -> None:
            pass


Dicts = Iterable[Mapping[str, Any]]


class MeanAveragePrecision(Metric):  # type: ignore[misc]
    """Has the arguments, the result keys and the figures of torchmetrics' class of this name.

    It is a `torchmetrics.Metric` where that is installed. As there, predictions come first, and an
    undefined figure is -1. Figures are tensors, or NumPy arrays in a program without torch.

    >>> metric = MeanAveragePrecision()
    >>> metric.update(
    ...     [{"boxes": [[0, 0, 10, 7.8]], "labels": [0], "scores": [0.9]}],
    ...     [{"boxes": [[0, 0, 10, 10]], "labels": [0]}],
    ... )
    >>> round(float(metric.compute()["map"]), 3)
    0.6
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = True
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    # Read-only, so that assigning one fails, where it would otherwise do nothing.
    box_format = property(attrgetter("evaluator.box_format"))
    iou_type = property(attrgetter("settings.iou_type"))
    iou_thresholds = property(attrgetter("settings.iou_thresholds"))
    rec_thresholds = property(attrgetter("settings.rec_thresholds"))
    max_detection_thresholds = property(attrgetter("settings.max_detection_thresholds"))
    average = property(attrgetter("settings.average"))

    def __init__(
        self,
        box_format: BoxFormat = "xyxy",
        iou_type: str | Sequence[str] = "bbox",
        iou_thresholds: Sequence[float] | None = None,
        rec_thresholds: Sequence[float] | None = None,
        max_detection_thresholds: Sequence[int] | None = None,
        class_metrics: bool = False,
        extended_summary: bool = False,
        average: Literal["macro", "micro"] = "macro",
        backend: str = "pycocotools",
        **kwargs: Any,
    ) -> None:
        # A rank that answered from its cache would leave the others waiting.
        super().__init__(**{"compute_with_cache": False, **kwargs})
        self.settings = checked_settings(
            iou_type, iou_thresholds, rec_thresholds, max_detection_thresholds, average
        )
        self.class_metrics = class_metrics
        self.extended_summary = extended_summary
        self.evaluator = Evaluator(
            "segm" if "segm" in self.iou_type else "bbox",
            box_format=box_format,
            protocol=self.settings.protocol(),
        )
        """Holds the images. Its `compute` gives the full `Result`."""

    def update(self, preds: Dicts, target: Dicts) -> None:
        self.evaluator.update(target, preds)

    def forward(self, preds: Dicts, target: Dicts) -> dict[str, Any]:
        """Adds the batch, and gives the figures of that batch alone."""
        preds, target, batch = list(preds), list(target), copy(self.evaluator)
        batch.reset()
        self.update(preds, target)
        batch.update(target, preds)
        self._forward_cache = self._figures(batch, is_whole=False)
        return self._forward_cache

    def compute(self) -> dict[str, Any]:
        return self._figures(self.evaluator, is_whole=True)

    def reset(self) -> None:
        super().reset()
        self.evaluator.reset()

    def merge_state(self, incoming_state: "MeanAveragePrecision") -> None:
        self.evaluator.merge(incoming_state.evaluator)

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Needs torchmetrics."""
        return self._plot(val, ax)

    def _figures(self, evaluator: Evaluator, *, is_whole: bool) -> dict[str, Any]:
        gather = is_whole and self.sync_on_compute
        tables = evaluator.tables(gather=gather, group=self.process_group)
        pooled = self.average == "micro"
        results = by_class = results_of(*tables, self.settings, pooled=pooled)
        if pooled and self.class_metrics:
            by_class = results_of(*tables, self.settings, pooled=False)
        figures: dict[str, Any] = {}
        for task, result in results.items():
            own = summary_of(warned(result) if is_whole else result, self.settings)
            if self.extended_summary:
                from detscore.integrations.torchmetrics_arrays import extended_summary_of

                own |= extended_summary_of(result, self.settings)
            own |= class_figures_of(by_class[task] if self.class_metrics else None, self.settings)
            prefix = f"{task}_" if len(results) > 1 else ""
            figures |= {prefix + name: value for name, value in own.items()}
        figures["classes"] = np.sort(class_ids(tables[0])).squeeze()
        return _as_tensors(figures) if sys.modules.get("torch") else figures


def _as_tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_tensors(each) for key, each in value.items()}
    return value if isinstance(value, list) else sys.modules["torch"].tensor(value)
