"""`detscore diagnose`."""

from dataclasses import fields
from typing import Any

import click

from detscore.analysis.diagnosis.deployment import Goals
from detscore.analysis.requirements import Requirement, judge
from detscore.api.diagnosis import Diagnosis
from detscore.api.evaluation import read_inputs, score_tables
from detscore.cli.options import common_options, library_options
from detscore.cli.output import progress_bar, show, show_json, warn
from detscore.cli.plotting import PlotFolder, plot_options
from detscore.cli.requiring import Verdicts, require_option
from detscore.cli.subcommand import Subcommand
from detscore.present.diagnosis_view import diagnosis_view


@click.command("diagnose", cls=Subcommand, context_settings={"show_default": True})
@click.argument("gt")
@click.argument("pred")
@common_options
@require_option
@click.option(
    "--slice-by",
    metavar="NAME|FILE",
    multiple=True,
    help="An image or object attribute in the labels, or a CSV file of attributes by image_id, "
    "file_name or annotation_id. May be repeated.",
)
@click.option(
    "--export-suspects",
    metavar="FILE",
    multiple=True,
    help="Save all suspect labels as .csv, or as COCO .json for a labelling tool.",
)
@click.option("--beta", default=Goals.beta, help="Find the best F-beta: 2 favours recall.")
@click.option("--precision", default=Goals.precision, help="Find the score for this precision.")
@click.option("--recall", default=Goals.recall, help="Find the score for this recall.")
@click.option(
    "--false-alarms",
    default=Goals.false_alarms,
    help="Find the score for at most so many false positives per image.",
)
@plot_options
def command(
    gt: str,
    pred: str,
    slice_by: tuple[str, ...],
    export_suspects: tuple[str, ...],
    plots: PlotFolder | None,
    requirements: list[Requirement],
    as_json: bool,
    percent: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Explains the score of the predictions PRED against the ground truth GT.

    Shows the error types, confused classes, slices, thresholds to deploy and suspect labels, and
    ends with the findings, weightiest first.

    \b
    Examples:
      detscore diagnose instances_val.json predictions.json
      detscore diagnose gt.json pred.json --slice-by weather --precision 0.95
      detscore diagnose gt.json pred.json --export-suspects suspects.csv
    """
    goals = Goals(*(given.pop(goal.name) for goal in fields(Goals)))
    options = library_options(given)
    with progress_bar(quiet) as progress:
        result = score_tables(*read_inputs(gt, pred, options, progress), options, progress)
    verdicts = Verdicts(judge(result, each) for each in requirements)
    diagnosis = Diagnosis(result, goals, list(slice_by))
    for path in export_suspects:
        diagnosis.export_suspects(path, inputs=[gt, pred, *given.values()])
    if plots:
        from detscore.present.plots import saving

        drawn = saving.result_plots(diagnosis) | saving.diagnosis_plots(diagnosis)
        drawn |= saving.worst_image_plots(diagnosis, options.get("images"))
        result.warnings += saving.save_plots(drawn, *plots)
    if as_json:
        show_json(diagnosis.to_json() | verdicts.to_json())
    else:
        view = diagnosis_view(diagnosis, diagnosis.findings, percent=percent)
        show([*view, *verdicts.view(percent)])
    if not quiet:
        warn(result.warnings)
    verdicts.exit_unless_met()
