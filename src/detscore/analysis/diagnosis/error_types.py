"""The six error types of TIDE (Bolya et al., 2020), and the AP that fixing each would gain."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detscore.analysis.diagnosis.ledger import Ledger
from detscore.kernels.blame import blame
from detscore.protocols.thresholds import threshold_name
from detscore.scoring.curves import curves, rank_classes
from detscore.scoring.lanes import Lanes
from detscore.scoring.matching import Outcomes
from detscore.scoring.pairing import pair
from detscore.scoring.scene import Scene
from detscore.scoring.summary import class_mean, summary_views
from detscore.tables.arrays import Bools, Bytes, Floats, Ints, Longs

ERROR_TYPES = ("cls", "loc", "both", "dupe", "bkg", "miss")
CODE_NAMES = np.array([*ERROR_TYPES, "tp", "ignored"])
CLS, LOC, BOTH, DUPE, BKG, MISS, HIT, IGNORED = range(len(CODE_NAMES))
BACKGROUND_OVERLAP = 0.1


class Blame(NamedTuple):
    """By row of the predictions, but for `rescuer`."""

    code: Bytes
    target: Ints
    """The object that the error is about, or -1."""
    overlap: Floats
    """With the target, or 0."""
    rescuer: Ints
    """For each object, the top-scoring `cls` or `loc` error that aims at it, or -1."""


def blamed(ledger: Ledger, false: Bools, objects: Bools) -> Blame:
    """Types the chosen false positives by how they lie on the chosen objects."""
    count, threshold = len(false), ledger.iou
    found = Blame(
        np.where(false, np.uint8(BKG), np.uint8(IGNORED)),
        np.full(count, -1, np.int32),
        np.zeros(count),
        np.full(len(objects), -1, np.int32),
    )
    background = min(BACKGROUND_OVERLAP, threshold / 2)

    def blame_piece(scene: Scene, images: range) -> None:
        blame(
            *pair(scene, images, background, class_blind=True),
            scene.ranked.rows_in(images),
            scene.predictions.label,
            scene.objects.rows_in(images),
            scene.truth.label,
            background,
            threshold,
            ledger.bar,
            found.code,
            found.target,
            found.overlap,
            found.rescuer,
        )

    for scene in ledger.comparable_scenes(false, objects):
        ledger.scores.workers.map("Typing errors", partial(blame_piece, scene), scene.pieces)
    return found


class ErrorType(NamedTuple):
    count: int  # type: ignore[assignment]
    gain: float


class Errors(Mapping[str, ErrorType]):
    """Each type's count and gain, over predictions of every score, and the rows behind them.

    `code`, `target` and `overlap` are by row of `result.predictions`, and `missed` by row of
    `result.truth`. `class_counts` and `class_gains` are by class and type.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.iou = ledger.iou
        self.metric = f"mAP{threshold_name(self.iou)}"
        """The figure that the gains would add to."""
        self.code, self.target, self.overlap, rescuer = blamed(
            ledger, ledger.false, ledger.required
        )
        self.code[ledger.hits] = HIT
        unfound = ledger.missed_from(-np.inf)
        self.missed: Bools = unfound & (rescuer < 0)
        self._promoted = rescuer[unfound & (rescuer >= 0)]
        self._base: Floats = ledger.scores.figures.ap[:, 0, ledger.lane]

    @property
    def type(self) -> NDArray[np.str_]:
        """`code` in words: an error type, "tp", or "ignored" (as on a crowd, or past the cap)."""
        return CODE_NAMES[self.code]

    @cached_property
    def class_counts(self) -> Longs:
        truth, width = self._ledger.truth, len(CODE_NAMES)
        cells = self._ledger.predictions.label * np.int64(width) + self.code
        counts = np.bincount(cells, minlength=width * len(truth.classes)).reshape(-1, width)
        counts[:, MISS] = np.bincount(truth.label[self.missed], minlength=len(counts))
        return counts[:, : len(ERROR_TYPES)]

    @property
    def class_gains(self) -> Floats:
        return np.maximum(self._fixed_ap - self._base[:, None], 0)

    def __getitem__(self, name: str) -> ErrorType:
        if name not in ERROR_TYPES:
            raise KeyError(name)
        code = ERROR_TYPES.index(name)
        count = int(self.class_counts[:, code].sum())
        # With no class left after the fix, nothing is left to lose.
        fixed = np.nan_to_num(class_mean(self._fixed_ap[:, code]), nan=1)
        return ErrorType(count, float(np.maximum(fixed - class_mean(self._base), 0)))

    def __iter__(self) -> Iterator[str]:
        return iter(ERROR_TYPES)

    def __len__(self) -> int:
        return len(ERROR_TYPES)

    def __repr__(self) -> str:
        return repr(dict(self))

    @cached_property
    def _fixed_ap(self) -> Floats:
        """By class and type. Lane `t` holds the outcomes as they would be with type `t` fixed."""
        scores, types = self._ledger.scores, len(ERROR_TYPES)
        scene, workers = scores.scene, scores.workers
        lanes = Lanes([self.iou], summary_views(scene.protocol)[:1] * types, scene.protocol)
        # The outcome words of each code. A hit is true in every lane, and an error is false in all
        # but its own. Two more codes are the `cls` and `loc` errors that their fix makes true.
        every = (1 << types) - 1
        words = np.zeros((len(CODE_NAMES) + 2, 2), np.uint64)
        words[HIT, 0] = every
        words[:MISS, 1] = [every ^ 1 << code for code in range(MISS)]
        words[-2:] = [[1 << code, every ^ 1 << code] for code in (CLS, LOC)]
        code = self.code.copy()
        code[self._promoted] += len(CODE_NAMES)

        outcomes = Outcomes(scene, lanes)
        words.take(code.take(scene.ranked.rows), axis=0, out=outcomes.predictions[0], mode="clip")
        outcomes.totals[:] = scores.objects[:, None]
        outcomes.totals[:, MISS] -= self.class_counts[:, MISS]
        ap = curves(scene, outcomes, scores.ranked, workers).ap[:, :, 0]

        # A fixed `cls` error changes its class, so that lane needs a ranking of its own.
        moved = self._promoted[self.code[self._promoted] == CLS]
        if len(moved):
            label = scene.predictions.label.copy()
            label[moved] = scene.truth.label[self.target[moved]]
            relabelled = copy(scene)
            relabelled.predictions = replace(scene.predictions, label=label)
            ranked = rank_classes(relabelled, outcomes, workers)
            ap[:, CLS] = curves(relabelled, outcomes, ranked, workers).ap[:, CLS, 0]

        # As in TIDE, a class that loses all its objects stays at 0 if it has false positives.
        emptied = (scores.objects > 0) & (outcomes.totals[:, MISS] == 0)
        ap[emptied & self.class_counts[:, :MISS].any(axis=1), MISS] = 0
        return ap
