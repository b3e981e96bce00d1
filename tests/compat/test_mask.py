"""The mask module gives pycocotools' values, shapes and types."""

import numpy as np
import pytest

from detscore import InputError
from detscore.compat import mask
from support.drop_in import assert_same_on_both


def bitmaps(seed, height=13, width=17):
    shares = np.array([0, 1, 0.5, 0.05, 0.95])
    random = np.random.default_rng(seed).random((height, width, len(shares)))
    return np.asfortranarray(random < shares, np.uint8)


@pytest.mark.parametrize("size", [(13, 17), (1, 9), (9, 1), (1, 1), (70, 90)])
def test_run_lengths(size):
    pixels = bitmaps(0, *size)

    def caller(api):
        rles = api.mask.encode(pixels)
        functions = api.mask.decode, api.mask.area, api.mask.toBbox
        assert api.mask.decode(rles).flags.f_contiguous
        return [
            rles,
            api.mask.encode(pixels[:, :, 2]),
            [function(given) for function in functions for given in (rles, rles[3])],
            [api.mask.merge(rles[2:stop], both) for stop in (2, 3, 5) for both in (0, 1)],
            api.mask.iou(rles, rles[1:], [0, 1, 0, 1]),
            api.mask.iou([], rles, [0] * 5),
            api.mask.area([]),
        ]

    assert_same_on_both(caller)


@pytest.mark.parametrize("seed", range(5))
def test_polygons_and_boxes(seed):
    rng = np.random.default_rng(seed)
    polygons = [rng.uniform(-5, 45, 2 * count).tolist() for count in (3, 7, 2, 12)]
    boxes, runs = rng.uniform(0, 25, (6, 4)), {"size": [4, 5], "counts": [3, 4, 2, 11]}

    def caller(api):
        return [
            api.mask.frPyObjects(polygons, 30, 40),
            api.mask.frPyObjects(boxes, 30, 40),
            api.mask.frPyObjects(runs, 4, 5),
            api.mask.frPyObjects([runs, runs], 4, 5),
            api.mask.iou(boxes, boxes[:3].tolist(), [0, 1, 0]),
        ]

    assert_same_on_both(caller)


def test_what_pycocotools_refuses_but_has_one_meaning():
    pixels = bitmaps(0)
    assert mask.encode(np.ascontiguousarray(pixels, bool)) == mask.encode(pixels)
    square = [1, 1, 4, 1, 4, 3, 1, 3]
    assert mask.frPyObjects(square, 5, 6) == mask.frPyObjects([1, 1, 3, 2], 5, 6)
    assert mask.area(mask.frPyObjects([[1, 1, 4, 4], square], 5, 6)).tolist() == [0, 6]
    assert mask.area(mask.segmToRle([], 6, 5)) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mask.decode({"size": [2, 2], "counts": "9"}), "do not add up"),
        (lambda: mask.decode({"size": [2, 2], "counts": "~"}), "corrupt"),
        (lambda: mask.area([[0, 0, 1, 1, 2, 0]]), "Expected RLEs"),
        (lambda: mask.merge([mask.encode(np.ones((n, 2), bool)) for n in (2, 3)]), "differ in"),
        (lambda: mask.iou([[0, 0, 1, 1]], [[0, 0, 1, 1]], [0, 0]), "2 flags for 1"),
        (lambda: mask.encode(np.full((2, 2), 0.3)), "integers or booleans"),
        (lambda: mask.frPyObjects([[0, 0, 1, 1]], 5, 5), "boxes or polygons"),
        (lambda: mask.frPyObjects([[0, 0, 1, 1, 2, 0]], 10**6, 10**6), "at most"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
