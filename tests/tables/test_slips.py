"""Names around a table that must not change how it is read, or must not pass in silence."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from detscore import evaluate
from support.scenes import box, truth_of

TRUTH = truth_of([box(1, 1, [0, 0, 10, 10])])
FOUND = {"image_id": [1], "bbox": [[0, 0, 10, 10]], "conf": [0.9]}


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_only_folders_below_the_given_one_stand_for_columns(tmp_path, pattern):
    run = tmp_path / "score=0.001"
    (run / "category_id=1").mkdir(parents=True)
    pq.write_table(pa.table(FOUND), run / "category_id=1" / "part-0.parquet")
    matches = evaluate(TRUTH, run / pattern).matches
    assert (matches.outcome.tolist(), matches.score.tolist()) == (["tp"], [0.9])


def test_a_column_that_neither_side_has_is_pointed_out():
    found = pa.table({**FOUND, "kind": [1]})
    result = evaluate(TRUTH, found, columns={"category_id": "kind", "iscrowd": "croud"})
    assert [note for note in result.warnings if "--columns" in note] == [
        "--columns 'iscrowd=croud' has no effect: neither side has that column."
    ]
