"""Tables as aligned text."""

from detscore.present.layout import Grid
from detscore.present.terminal import as_text


def test_columns_line_up_behind_wide_and_combining_letters():
    rows = [["行人", "1"], ["ve\N{COMBINING ACUTE ACCENT}lo", "22"], ["car", "333"]]
    assert as_text([Grid(["Class", "n"], rows)]).splitlines()[2:] == [
        "行人     1",
        "ve\N{COMBINING ACUTE ACCENT}lo    22",
        "car    333",
    ]


def test_one_very_long_name_leaves_the_other_rows_narrow():
    lines = as_text([Grid(["Class", "n"], [["x" * 200, "1"], ["car", "2"]])]).splitlines()
    assert lines[2:] == ["x" * 200 + "  1", "car    2"]
