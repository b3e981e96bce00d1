"""What the COCO and LVIS evaluators share: results that exist only once they are read."""

from collections.abc import Sequence
from functools import cached_property
from time import strftime
from typing import Any

import numpy as np

from detscore.compat.accumulation import Accumulation, Quantity, mean_of
from detscore.compat.cells import Cells
from detscore.compat.run import Run
from detscore.tables.arrays import Floats


class BaseEval:
    """A result that has been read may have been edited, so from then on the next step reads it.

    Such results are cached properties: one is in `vars(self)` once it is read or assigned.
    """

    _run: Run | None = None
    _accumulation: Accumulation | None = None
    _caps: Sequence[int] = ()
    _header: dict[str, Any]

    def __getstate__(self) -> dict[str, Any]:
        if self._accumulation:
            self.eval  # noqa: B018 (the accumulation holds kernels, so its arrays go instead)
        return {name: value for name, value in vars(self).items() if name != "_accumulation"}

    @cached_property
    def ious(self) -> dict[tuple[Any, Any], Any]:
        return self._run.overlaps() if self._run else {}

    @cached_property
    def _gts(self) -> Cells:
        return self._cells(0)

    @cached_property
    def _dts(self) -> Cells:
        return self._cells(1)

    @cached_property
    def eval(self) -> dict[str, Any]:
        return {**self._header, **self._arrays(self._accumulation)} if self._accumulation else {}

    def _cells(self, side: int) -> Cells:
        raise NotImplementedError

    def _arrays(self, accumulation: Accumulation) -> dict[str, Any]:
        raise NotImplementedError

    def _forget(self, *names: str) -> None:
        for name in (*names, "eval", "_accumulation", "_run"):
            vars(self).pop(name, None)

    def _keep(
        self, accumulation: Accumulation, caps: Sequence[int], params: Any, counts: list[int]
    ) -> None:
        vars(self).pop("eval", None)
        self._accumulation, self._caps = accumulation, caps
        self._header = {"params": params, "counts": counts, "date": strftime("%Y-%m-%d %H:%M:%S")}

    def _require_accumulated(self) -> None:
        if not vars(self).get("eval", self._accumulation):
            raise RuntimeError("Please run accumulate() first")

    def _mean(
        self,
        quantity: Quantity,
        thresholds: Any,
        areas: Sequence[int],
        caps: Sequence[int],
        classes: Any = None,
    ) -> Any:
        """Over the given places on each axis, where None is all. -1 if nothing is defined."""
        parts = [self._part(quantity, area, cap) for area in areas for cap in caps]
        if not parts:
            return -1
        values = parts[0][..., None] if len(parts) == 1 else np.stack(parts, axis=-1)
        values = values if thresholds is None else values[thresholds]
        return mean_of(values if classes is None else values[..., classes, :])

    def _part(self, quantity: Quantity, area: int, cap: int) -> Floats:
        if self._accumulation and "eval" not in vars(self):
            return self._accumulation.part(quantity, area, self._caps[cap])
        array: Floats = self.eval[quantity]
        has_cap_axis = array.ndim == (4 if quantity == "recall" else 5)
        return array[..., area, cap] if has_cap_axis else array[..., area]


def summary_line(quantity: Quantity, iou: str, area: str, cap: int, note: str, value: float) -> str:
    title = "Average Precision  (AP)" if quantity == "precision" else "Average Recall     (AR)"
    return f" {title} @[ IoU={iou:<9} | area={area:>6s} | maxDets={cap:>3d} {note}] = {value:0.3f}"


def iou_label(threshold: float | None, thresholds: Any) -> str:
    return (
        f"{thresholds[0]:0.2f}:{thresholds[-1]:0.2f}" if threshold is None else f"{threshold:0.2f}"
    )
