"""A list of dicts gives the same columns, whichever types its values have."""

import numpy as np
import pytest

from detscore import InputError
from detscore.formats.coco.in_memory import records_in_memory
from detscore.formats.coco.schema import RESULT_FIELDS, Schema
from detscore.tables.sources import Source

PLAIN = {"image_id": 7, "bbox": [1.5, 2, 3, 4], "score": 0.5, "keypoints": [1, 2.5, 2]}


def read(field, value, row):
    """Three records, of which one has this value."""
    dicts = [PLAIN | {field: value} if at == row else dict(PLAIN) for at in range(3)]
    return records_in_memory(dicts, Source("found", "records"), Schema(RESULT_FIELDS))


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("key", [7.0, np.int32(7), 2**53 + 1, 2**70, -1, "seven"])
def test_ids(key, row):
    codes, keys = read("image_id", key, row).labels("image_id")
    assert [keys[code] for code in codes] == [key if at == row else 7 for at in range(3)]
    assert len(keys) == len({key, 7})


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("kind", [tuple, np.array, lambda values: [*np.float32(values)]])
def test_lists_of_numbers(kind, row):
    assert read("bbox", kind(PLAIN["bbox"]), row).columns["bbox"].tolist() == [PLAIN["bbox"]] * 3
    points = read("keypoints", kind(PLAIN["keypoints"]), row).columns["keypoints"]
    assert points.packed().tolist() == PLAIN["keypoints"] * 3


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_keypoints_point_by_point(kind):
    points = read("keypoints", [kind([1, 2, 2]), kind([3, 4, 1])], 1).columns["keypoints"]
    assert points.row(1).tolist() == [1, 2, 2, 3, 4, 1]


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("score", [1, True, np.float32(0.25), 2**70])
def test_numbers(score, row):
    scores = read("score", score, row).numbers("score", 0).tolist()
    assert scores == [score if at == row else 0.5 for at in range(3)]


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("nothing", [None, []])
def test_a_missing_box(nothing, row):
    records = read("bbox", nothing, row)
    assert records.has("bbox").tolist() == [at != row for at in range(3)]
    assert records.columns["bbox"][1].tolist() == PLAIN["bbox"]


@pytest.mark.parametrize("counts", ["523", b"523", np.str_("523")])
def test_run_length_strings(counts):
    masks = read("segmentation", {"size": [2, 5], "counts": counts}, 1).columns["segmentation"]
    assert [masks.characters.row(row).tobytes() for row in range(3)] == [b"", b"523", b""]


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("bbox", [1, 2, 3]),
        ("bbox", [1, 2, 3, "wide"]),
        ("score", "high"),
        ("keypoints", [1, None, 2]),
        ("segmentation", {"size": [2, 5], "counts": "52é"}),
    ],
)
def test_a_wrong_value_is_named(field, value, row):
    with pytest.raises(InputError, match=rf"\[{row}\]: {field} must be"):
        read(field, value, row)
