"""`diagnose`: why a score is what it is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.deployment import Goals
from detscore.analysis.diagnosis.findings import Finding, find
from detscore.analysis.diagnosis.slices import Slicing
from detscore.analysis.diagnosis.slicings import BUILT_IN, by_image_values, by_object_values
from detscore.formats.attribute_table import read_attribute_table
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.writing import written_whole
from detscore.present.diagnosis_json import diagnosis_json
from detscore.present.diagnosis_view import diagnosis_view
from detscore.present.notebook import as_html
from detscore.present.suspect_files import suspects_coco, suspects_csv
from detscore.present.terminal import as_text
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, listed, quoted

# Without a BOM, Excel reads CSV in the local code page.
SUSPECT_WRITERS = {".csv": (suspects_csv, "utf-8-sig"), ".json": (suspects_coco, "utf-8")}


class Diagnosis(Answers):
    """What `diagnose` returns. `print(diagnosis)` gives the tables and the findings."""

    def __init__(self, result: Scores, goals: Goals, slice_by: list[FilePath]) -> None:
        slicings = dict(each for given in slice_by for each in _slicings(result, given))
        super().__init__(result, goals, slicings)
        self._inputs = [result.truth.source.name, result.predictions.source.name, *slice_by]

    @cached_property
    def findings(self) -> list[Finding]:
        return find(self)

    def __repr__(self) -> str:
        return f"<Diagnosis of {self.result!r}>"

    def __str__(self) -> str:
        return as_text(diagnosis_view(self, self.findings))

    def _repr_html_(self) -> str:
        return as_html(diagnosis_view(self, self.findings))

    def to_json(self) -> dict[str, Any]:
        """What `detscore diagnose --json` prints, as plain values with None for undefined."""
        return diagnosis_json(self, self.findings)

    def export_suspects(self, path: FilePath, *, inputs: Iterable[object] = ()) -> None:
        """Saves the suspect labels as CSV or as COCO JSON, by the file's extension.

        It refuses to replace a file that the result was read from, or one of `inputs`.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in SUSPECT_WRITERS:
            raise InputError(f"{os.fsdecode(path)}: suspect labels are saved as .csv or .json.")
        write, encoding = SUSPECT_WRITERS[suffix]
        with written_whole(path, inputs=[*self._inputs, *inputs]) as draft:
            draft.write_bytes(write(self.suspect_labels).encode(encoding, "backslashreplace"))


def diagnose(
    result: Scores,
    *,
    slice_by: FilePath | Iterable[FilePath] | None = None,
    beta: float = Goals.beta,
    precision: float = Goals.precision,
    recall: float = Goals.recall,
    false_alarms: float = Goals.false_alarms,
) -> Diagnosis:
    """Explains a result: its errors, suspect labels, thresholds to deploy and ranked findings.

    Each part is computed when it is first read. `slice_by` takes names of image or object
    attributes in the labels, and CSV files of attributes. The other options are the goals that
    `thresholds` meets.

    >>> from detscore import evaluate
    >>> label = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}
    >>> found = [label | {"score": 0.8}, label | {"bbox": [50, 50, 9, 9], "score": 0.9}]
    >>> count, gain = diagnose(evaluate([label], found)).errors["bkg"]
    >>> count, round(gain, 3)
    (1, 0.5)
    """
    if not isinstance(result, Scores):
        raise InputError(f"diagnose takes what `evaluate` returns, not {quoted(result)}.")
    given = [slice_by] if isinstance(slice_by, str | os.PathLike) else list(slice_by or ())
    return Diagnosis(result, Goals(beta, precision, recall, false_alarms), given)


def _slicings(result: Scores, given: FilePath) -> Iterator[tuple[str, Slicing]]:
    truth, name = result.truth, os.fsdecode(given)
    of_images, of_records = truth.images.attributes, truth.source.attributes
    columns: Mapping[str, Any]
    if name in of_images:
        of_objects, columns = False, {name: of_images[name]}
    elif name in of_records:
        of_objects, columns = True, {name: of_records[name]}
    elif name in BUILT_IN:
        yield name, BUILT_IN[name](result)
        return
    elif os.path.exists(name) or name.lower().endswith((".csv", ".tsv")):  # noqa: PTH110 (Path raises)
        of_objects, columns = read_attribute_table(given, truth)
    else:
        known = listed([*of_images, *of_records, *BUILT_IN], 20)
        raise InputError(f"--slice-by: {quoted(name)} is neither a CSV file nor one of {known}.")
    for title, values in columns.items():
        if of_objects:
            yield title, by_object_values(result, [values[at] for at in truth.records.tolist()])
        else:
            yield title, by_image_values(result, values)
