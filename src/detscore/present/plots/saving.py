"""Which plots belong to a result, a diagnosis, a comparison or a history, and their files."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.statistics.comparison import PairedScores
from detscore.analysis.statistics.intervals import Intervals
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.pictures import picture_paths
from detscore.formats.disk.writing import written_whole
from detscore.present.plots import breakdowns, curves, mistakes, models, pictures, training
from detscore.present.plots.canvas import new_axes
from detscore.present.plots.fonts import family_with
from detscore.present.plots.subjects import answers_of
from detscore.scoring.scores import Scores
from detscore.tables.errors import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot: TypeAlias = Callable[["Axes"], "Axes"]
"""Draws on the axes that it is given."""

# Without a date, the same plot is the same bytes.
METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
WORST_IMAGES = 6


def result_plots(result: Scores | Answers, intervals: Intervals | bool = True) -> dict[str, Plot]:
    answers = answers_of(result)
    scores = answers.result
    plots: dict[str, Plot] = {
        "precision_recall": partial(curves.precision_recall, answers),
        "precision_recall_by_class": partial(curves.precision_recall_by_class, answers),
        "score_curves": partial(curves.score_curves, answers),
        "ap_by_iou": partial(breakdowns.ap_by_iou, answers),
        "ap_by_class": partial(breakdowns.ap_by_class, answers, intervals=intervals),
        "ap_by_size": partial(breakdowns.ap_by_size, answers),
        "confusion_matrix": partial(mistakes.confusion_matrix, answers),
    }
    if (scores.objects > 0).sum() < 2:
        del plots["precision_recall_by_class"]
    if scores.truth.normalised or not scores.protocol.size_ranges:
        del plots["ap_by_size"]
    return plots


def diagnosis_plots(answers: Answers) -> dict[str, Plot]:
    return {
        "error_gains": partial(mistakes.error_gains, answers),
        "calibration": partial(mistakes.calibration, answers),
    }


def worst_image_plots(answers: Answers, images: FilePath | None = None) -> dict[str, Plot]:
    paths = picture_paths(answers.result.truth, images)
    return {
        f"worst_image_{place}": partial(pictures.draw_image, answers.result, index, paths[index])
        for place, index in enumerate(answers.confusion.worst_images[:WORST_IMAGES].tolist(), 1)
    }


def comparison_plots(compared: PairedScores) -> dict[str, Plot]:
    plots = (models.comparison, models.differences, models.class_differences)
    return {plot.__name__: partial(plot, compared) for plot in plots}


def history_plots(logs: training.HasRuns) -> dict[str, Plot]:
    plots: dict[str, Plot] = {
        f"history_{run.task}": partial(training.history, logs, task=run.task) for run in logs.runs
    }
    if any(run.losses for run in logs.runs):
        plots["losses"] = partial(training.losses, logs)
    return plots


def rendered(ax: "Axes", format: str) -> bytes:
    """The whole figure as "png", "svg" or "pdf". In the last two, text stays text."""
    from matplotlib import rc_context

    # matplotlib takes these from nowhere but its settings, which are put back afterwards.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "detscore", "pdf.fonttype": 42}
    stream = BytesIO()
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        ax.figure.figure.savefig(stream, format=format, dpi=150, metadata=METADATA[format])
    return stream.getvalue()


def as_svg(plot: Plot) -> str:
    """An `<svg>` element, for a page."""
    text = rendered(plot(new_axes()), "svg").decode()
    return text[text.index("<svg") :]


def save_plots(
    plots: Mapping[str, Plot], folder: FilePath, format: str, inputs: Iterable[object] = ()
) -> list[str]:
    """Writes NAME.FORMAT for each, and returns the warnings."""
    from matplotlib.text import Text

    letters: set[str] = set()
    for name, plot in plots.items():
        with written_whole(Path(folder) / f"{name}.{format}", inputs=inputs) as draft:
            ax = plot(new_axes())
            draft.write_bytes(rendered(ax, format))
        letters.update(*(text.get_text() for text in ax.findobj(Text)))
    missing = sorted(each for each in letters if not (each.isascii() or family_with(each)))
    if not missing or format == "svg":
        return []
    return [
        f"No installed font has the letters {listed(missing)}, so the plots show boxes for them. "
        "Install one, such as Noto Sans CJK, or use --plot-format svg."
    ]
