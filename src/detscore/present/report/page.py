"""Fills the template. Every figure is made here, and the page's script only shows them."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.findings import Finding
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.analysis.requirements import Verdict
from detscore.analysis.runs import Runs
from detscore.analysis.statistics.comparison import PairedScores
from detscore.analysis.statistics.intervals import Intervals
from detscore.present import comparison_view, diagnosis_view, score_view
from detscore.present.history_view import history_view
from detscore.present.layout import Grid, Part, share
from detscore.present.names import ERROR_NAMES, TASK_NAMES, headline_names, overlap_name
from detscore.present.plots import saving
from detscore.present.report import slider, tables
from detscore.present.report.cards import MOST_WEAK_PREDICTIONS, SUSPECT_NAMES
from detscore.present.report.figures import figures
from detscore.present.report.gallery import Gallery
from detscore.present.report.privacy import last_part
from detscore.present.terminal import printable
from detscore.scoring.scores import Scores
from detscore.tables.errors import counted
from detscore.version import __version__

FILTERS = {
    "The model's mistakes": {"any": "all mistakes", **ERROR_NAMES},
    "Suspect labels": {"suspect": "all suspect labels", **SUSPECT_NAMES},
    "Right": {"tp": "hits"},
}


@dataclass(frozen=True, kw_only=True)
class Contents:
    title: str
    model: str
    answers: Answers
    findings: Sequence[Finding]
    intervals: Intervals
    verdicts: Sequence[Verdict]
    warnings: Sequence[str]
    also: Sequence[Scores]
    """The same model on other tasks."""
    comparison: PairedScores | None
    history: Runs | None
    pictures: Sequence[str | None] | None
    """Each image's file. None leaves pictures out."""
    percent: bool
    without_folders: Callable[[str], str]


def render(contents: Contents) -> str:
    template, style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "style.css", "script.js")
    )
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.tests["grid"] = lambda part: isinstance(part, Grid)
    environment.filters.update(
        share=partial(share, percent=contents.percent),
        whole="{:,}".format,
        counted=counted,
        last_part=last_part,
        private=contents.without_folders,
    )
    return environment.from_string(template).render(
        vars(contents) | _summary(contents) | _examples(contents) | _sections(contents),
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
        version=__version__,
    )


def _summary(contents: Contents) -> dict[str, Any]:
    result, percent = contents.answers.result, contents.percent
    verdicts = score_view.verdicts_paragraph(contents.verdicts, percent).lines
    return {
        "result": result,
        "task": TASK_NAMES[result.task],
        "overlap": overlap_name(result),
        "images": score_view.image_count(result),
        "headlines": headline_names(result),
        "other_tasks": {
            f"{TASK_NAMES[each.task]} {name}": each.metrics[name]
            for each in contents.also
            for name in headline_names(each)
        },
        "verdict_lines": list(zip(contents.verdicts, verdicts, strict=True)),
    }


def _examples(contents: Contents) -> dict[str, Any]:
    answers, percent = contents.answers, contents.percent
    truth = answers.result.truth
    steps = ScoreSteps(answers.ledger, slider.step_count(len(truth.classes)))
    matrix = tables.Matrix(answers)
    paths = contents.pictures or [None] * len(truth.images)
    gallery = Gallery(answers, steps, matrix.places, paths)
    classes = tables.class_rows(answers, contents.intervals, steps, gallery, percent)
    data = gallery.data() | {
        "scores": list(map(slider.score_text, steps.scores)),
        "overall": slider.changes(slider.rate_cells(at, percent) for at in steps.overall()),
        "suspectKinds": ["suspect", *SUSPECT_NAMES],
        "classes": {row["label"]: row["changes"] for row in classes},
    }
    return {
        "data": data,
        "start": steps.start,
        "overall": slider.rate_cells(answers.result.operating_point, percent),
        "classes": classes,
        "matrix": matrix,
        "gallery": gallery,
        "suspects": tables.suspect_rows(answers, gallery),
        "suspect_names": SUSPECT_NAMES,
        "filters": FILTERS,
        "weak_drawn": MOST_WEAK_PREDICTIONS,
    }


def _sections(contents: Contents) -> dict[str, Any]:
    answers, percent, compared = contents.answers, contents.percent, contents.comparison
    plots: dict[str, saving.Plot] = {}
    slices: list[Part] = []
    thresholds: list[Part] = []
    if answers.result.objects.any() and len(answers.result.predictions):
        plots = saving.result_plots(answers, contents.intervals) | saving.diagnosis_plots(answers)
        del plots["confusion_matrix"]  # The page has one that can be clicked.
        slices += diagnosis_view.slices_view(answers, percent)
        thresholds += diagnosis_view.thresholds_view(answers, percent)
    sections: dict[str, Any] = {"plots": figures(plots), "slices": slices, "thresholds": thresholds}
    if compared:
        leads = saving.comparison_plots(compared)
        del leads["differences"]  # The table under the plots says the same.
        sections["comparison_plots"] = figures(leads)
        sections["comparison_parts"] = comparison_view.comparison_view(compared, percent=percent)
        sections["comparison_lines"] = comparison_view.conclusions(compared, percent).lines
    if contents.history:
        sections["history_plots"] = figures(saving.history_plots(contents.history))
        # The plots stand in for the tables of steps, which have no column of text.
        sections["history_parts"] = [
            part
            for part in history_view(contents.history, percent=percent)
            if not isinstance(part, Grid) or part.text_columns
        ]
    return sections
