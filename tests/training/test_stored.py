"""Evaluators that users pickled with an earlier release still open."""

import pickle
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parent / "stored"
SQUARE = [[0, 0, 10, 0, 10, 10, 0, 10]]
POSE = [[[10 + point, 20 + point, 2] for point in range(17)]]


def one_object(image_id, *, found):
    """A batch in the stored evaluators' own shape: an object, and a perfect prediction or none."""
    shapes = {"boxes": [[0, 0, 10, 10]], "labels": [0], "masks": [SQUARE], "keypoints": POSE}
    target = {"image_id": image_id, "width": 40, "height": 40, **shapes}
    arrays = {"keypoints": np.array(POSE, np.float32), "scores": [0.9]}
    return [target], [shapes | arrays if found else {}]


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 wrote the arrays in these files.")
@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_an_evaluator_of_version_1_opens_and_goes_on(task):
    # It holds images 1, whose object was found, and 2, whose object was not.
    evaluator = pickle.loads((STORED / f"evaluator_1_{task}.pickle").read_bytes())
    assert evaluator.compute().per_class["cat"].ap50_95 == pytest.approx(51 / 101)
    evaluator.update(*one_object(3, found=True))
    evaluator.update(*one_object(4, found=True))
    assert evaluator.compute().per_class["cat"].ap50_95 == pytest.approx(76 / 101)
