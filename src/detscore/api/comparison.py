"""`intervals` and `compare`."""

from collections.abc import Mapping, Sequence
from typing import Any

from detscore.analysis.statistics.bootstrap import RESAMPLES, Resampling
from detscore.analysis.statistics.comparison import PairedScores
from detscore.analysis.statistics.intervals import Intervals, find_intervals
from detscore.api.evaluation import warned
from detscore.api.model_names import model_names
from detscore.present.comparison_json import comparison_json
from detscore.present.comparison_view import comparison_view
from detscore.present.notebook import as_html
from detscore.present.paper_tables import TableFormat, paper_table
from detscore.present.terminal import as_text
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, counted


class Comparison(PairedScores):
    """What `compare` returns. `print` gives the tables, and notebooks show them as HTML."""

    def __repr__(self) -> str:
        leads = ", ".join(f"{each.model} {each.difference:+.4f}" for each in self.headlines)
        return f"<Comparison with {self.baseline} in {self.primary}: {leads}>"

    def __str__(self) -> str:
        return as_text(comparison_view(self))

    def _repr_html_(self) -> str:
        return as_html(comparison_view(self))

    def to_json(self) -> dict[str, Any]:
        """What `detscore compare --json` prints, as plain values with None for undefined."""
        return comparison_json(self)

    def to_table(self, format: TableFormat = "markdown", *, percent: bool = False) -> str:
        """A table for a paper: each model's headline figures, and the signature."""
        return paper_table(self.models, format, percent=percent)


def intervals(result: Scores, *, resamples: int = RESAMPLES, seed: int = 0) -> Intervals:
    """95% intervals for a result's metrics and its classes' AP, by a bootstrap over the images.

    >>> from detscore import evaluate
    >>> labels = [{"image_id": n, "category_id": 1, "bbox": [0, 0, 9, 9]} for n in range(100)]
    >>> result = evaluate(labels, [{**label, "score": 1} for label in labels[:50]])
    >>> [round(end, 1) for end in intervals(result)["mAP50"]]
    [0.4, 0.6]
    """
    refuse_other_than_results([result])
    return warned(find_intervals(result, Resampling(resamples, seed).checked()))


def compare(
    baseline: Scores,
    *results: Scores,
    names: Sequence[str] | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Sets each result against the baseline, on paired resamples of the images.

    `names` has one for each model, the baseline's first. Raises `InputError` for results whose
    signatures differ in anything but the version.

    >>> from detscore import evaluate
    >>> labels = [{"image_id": n, "category_id": 1, "bbox": [0, 0, 9, 9]} for n in range(100)]
    >>> found = [{**label, "score": 1} for label in labels]
    >>> old, new = evaluate(labels, found[:80]), evaluate(labels, found[:60])
    >>> [(each.model, round(each.difference, 1)) for each in compare(old, new).worse(margin=0.1)]
    [('model 2', -0.2)]
    """
    models = [baseline, *results]
    refuse_other_than_results(models)
    if not results:
        raise InputError("compare needs a baseline and at least one other result.")
    if isinstance(names, str) or (names is not None and len(names) != len(models)):
        raise InputError(f"names must be a list of {counted(len(models), 'name')}, one a model.")
    given = [None] * len(models) if names is None else list(map(str, names))
    chosen = model_names([each.predictions.source.name for each in models], given)
    named = dict(zip(chosen, models, strict=True))
    return warned(Comparison(named, Resampling(resamples, seed).checked()))


def model_warnings(models: Mapping[str, Scores]) -> list[str]:
    """What is said of every model, such as of the labels, is said once."""
    said = {name: scores.warnings for name, scores in models.items()}
    return list(
        dict.fromkeys(
            message if all(message in others for others in said.values()) else f"{name}: {message}"
            for name, messages in said.items()
            for message in messages
        )
    )


def refuse_other_than_results(given: Sequence[object]) -> None:
    for each in given:
        if not isinstance(each, Scores):
            raise InputError(
                "Expected what evaluate() or Evaluator.compute() returns, "
                f"not {type(each).__name__}."
            )
