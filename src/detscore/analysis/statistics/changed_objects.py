"""The objects that one model finds and another does not."""

from typing import NamedTuple

import numpy as np

from detscore.scoring.matches import TP
from detscore.scoring.scores import Scores
from detscore.tables.arrays import Bools, Longs
from detscore.tables.detections import GroundTruth
from detscore.tables.fingerprint import row_hashes, text_hashes


class ChangedObjects(NamedTuple):
    """Rows of the baseline's ground truth, with each model at its own operating point."""

    gained: GroundTruth
    lost: GroundTruth


def changed_objects(baseline: Scores, model: Scores) -> ChangedObjects:
    before, found = _found(baseline), _found(model)
    after = np.empty_like(before)
    after[_common_order(baseline.truth, before)] = found[_common_order(model.truth, found)]
    return ChangedObjects(baseline.truth[after & ~before], baseline.truth[before & ~after])


def _found(scores: Scores) -> Bools:
    matches, found = scores.matches, np.zeros(len(scores.truth), bool)
    is_hit = (matches.code == TP) & (matches.score >= scores.operating_point.conf)
    found[matches.partner[is_hit]] = True
    return found


def _common_order(truth: GroundTruth, found: Bools) -> Longs:
    """Two evaluators may hold the same labels in other orders. Of twins, the found comes last."""
    shapes = row_hashes(truth, text_hashes(truth.classes.names)[truth.label])
    return np.lexsort((found, shapes, truth.image))
