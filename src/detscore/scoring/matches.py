"""Each prediction's outcome, partner and overlap at one IoU threshold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.scoring.lanes import Lanes
from detscore.scoring.matching import match_scene
from detscore.scoring.scene import Scene
from detscore.scoring.summary import summary_views
from detscore.tables.arrays import Bools, Floats, Ints, Rows
from detscore.tables.detections import GroundTruth, Predictions
from detscore.workers import Workers

OUTCOMES = np.array(["tp", "fp", "ignored", "dropped"])
TP, FP, IGNORED, DROPPED = range(4)


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each scored prediction, in input order. It indexes like an array."""

    iou: float
    predictions: Predictions
    truth: GroundTruth
    code: NDArray[np.uint8]
    partner: Ints
    """The row of `truth` that the prediction matched or was absorbed by, or -1."""
    overlap: Floats
    """With the partner, or NaN."""
    missed: GroundTruth
    """The objects that no prediction found."""

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, rows: Rows) -> "Matches":
        return replace(
            self,
            predictions=self.predictions[rows],
            code=self.code[rows],
            partner=self.partner[rows],
            overlap=self.overlap[rows],
        )

    def __repr__(self) -> str:
        counts = np.bincount(self.code, minlength=len(OUTCOMES))
        listed = ", ".join(f"{n:,} {name}" for n, name in zip(counts, OUTCOMES, strict=True))
        return f"<Matches at IoU {self.iou:g}: {listed}; {len(self.missed):,} objects missed>"

    @property
    def outcome(self) -> NDArray[np.str_]:
        """ "tp", "fp", "ignored" (as on a crowd), or "dropped" (as past the cap)."""
        return OUTCOMES[self.code]

    @property
    def image_id(self) -> NDArray[Any]:
        return np.array(self.predictions.images.keys, object)[self.predictions.image]

    @property
    def class_name(self) -> NDArray[Any]:
        return np.array(self.predictions.classes.names, object)[self.predictions.label]

    @property
    def score(self) -> Floats:
        return self.predictions.score

    def true_positives(self) -> "Matches":
        return self[self.code == TP]

    def false_positives(self) -> "Matches":
        return self[self.code == FP]


def find_matches(scene: Scene, iou: float, workers: Workers) -> Matches:
    lanes = Lanes([iou], summary_views(scene.protocol)[:1], scene.protocol)
    outcomes = match_scene(scene, lanes, workers, with_partners=True)
    rows, count = scene.ranked.rows, len(scene.predictions)
    code = np.full(count, DROPPED, np.uint8)
    code[rows[scene.places < scene.cap]] = IGNORED
    code[rows[outcomes.true_positives(0)]] = TP
    code[rows[outcomes.false_positives(0)]] = FP
    partner, overlap = np.full(count, -1, np.int32), np.full(count, np.nan)
    partner[rows], overlap[rows] = outcomes.partners[0], outcomes.overlaps[0]
    missed: Bools = np.zeros(len(scene.truth), bool)
    missed[scene.objects.rows] = outcomes.required_objects(0)
    missed[partner[code == TP]] = False
    return Matches(iou, scene.predictions, scene.truth, code, partner, overlap, scene.truth[missed])
