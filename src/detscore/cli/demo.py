"""`detscore demo`."""

import shlex
import tempfile
from pathlib import Path

import click

from detscore.analysis.statistics.bootstrap import Resampling
from detscore.api.comparison import Comparison
from detscore.api.diagnosis import diagnose
from detscore.api.evaluation import read_inputs, score_tables
from detscore.api.options import Options
from detscore.api.report import report
from detscore.api.result import Result
from detscore.cli.output import show
from detscore.present.comparison_view import conclusions
from detscore.present.diagnosis_view import findings_view
from detscore.present.layout import Grid, Paragraph, share
from detscore.present.names import TASK_NAMES, headline_names
from detscore.present.score_view import score_view
from detscore.tables.errors import InputError, MissingExtra
from detscore.tables.tasks import Task

# Its presence says that a folder's files are the demo's own, and may be replaced.
MARKER = ".detscore-demo"
TITLE = "Street scenes: two simulated models"


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--seed", type=int, default=0, metavar="N", help="Another seed draws another set.")
def command(folder: Path | None, seed: int) -> None:
    """Draws pictures, labels and two models' predictions into DIR, and scores and reports them.

    DIR must be new, empty, or an earlier demo's. Default: a new temporary folder.
    """
    from detscore.demo import write_demo

    folder = _claimed(folder or Path(tempfile.mkdtemp(prefix="detscore-demo-")))
    files = write_demo(folder, seed=seed)
    runs: dict[Task, tuple[Path, Path, Path]] = {
        "bbox": (files.labels, files.better, files.worse),
        "segm": (files.labels, files.better, files.worse),
        "keypoints": (files.pose_labels, files.pose_better, files.pose_worse),
        "obb": (files.obb_labels, files.obb_better, files.obb_worse),
    }
    results = [
        (model, _scored(labels, path, task))
        for task, (labels, *paths) in runs.items()
        for model, path in zip(("better", "worse"), paths, strict=True)
    ]
    first = results[0][1]
    names = headline_names(first)
    rows = [
        [TASK_NAMES[result.task], model, *(share(result.metrics[name]) for name in names)]
        for model, result in results
    ]
    models = {f"{model}.json": result for model, result in reversed(results[:2])}
    comparison = Comparison(models, Resampling())
    show(
        [
            Paragraph([_typed("eval", files.labels, files.better, "--task", "bbox")], strong=True),
            *score_view(first),
            Paragraph(["What `detscore diagnose` finds in the worse model"], strong=True),
            *findings_view(diagnose(models["worse.json"]).findings),
            Paragraph(["Both models, on every task"], strong=True),
            Grid(["Task", "Model", *names], rows, text_columns=2),
            conclusions(comparison, percent=False),
            Paragraph(
                [
                    f"The pictures, labels and predictions are in {folder}. Try:",
                    _typed("eval", files.labels, files.worse),
                    _typed("eval", files.pose_labels, files.pose_better),
                    _typed("eval", files.obb_labels, files.obb_better, "--protocol", "dota"),
                    _typed("compare", files.labels, files.worse, files.better),
                    _typed("diagnose", files.labels, files.worse, "--plots", folder / "plots"),
                ]
            ),
        ]
    )
    try:
        last_line = f"The report is {report(models, folder / 'report.html', title=TITLE)}"
    except MissingExtra as missing:
        last_line = str(missing)
    click.echo()
    show([Paragraph([last_line], strong=True)])


def _claimed(folder: Path) -> Path:
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MARKER).exists():
        raise InputError(f"{folder} holds other files. Give the demo a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    return folder


def _scored(labels: Path, predictions: Path, task: Task) -> Result:
    options: Options = {"task": task}
    return score_tables(*read_inputs(labels, predictions, options), options)


def _typed(*words: object) -> str:
    return f"$ detscore {shlex.join(map(str, words))}"
