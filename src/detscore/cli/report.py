"""`detscore report`."""

from typing import Any

import click

from detscore.analysis.requirements import Requirement
from detscore.analysis.statistics.bootstrap import Resampling
from detscore.api.model_names import named_paths
from detscore.api.report import Request, write_report
from detscore.cli.models import scored_models
from detscore.cli.options import common_options, library_options
from detscore.cli.output import progress_bar, show, show_json, warn
from detscore.cli.requiring import Verdicts, require_option
from detscore.cli.resampling import resampling_options
from detscore.cli.subcommand import Subcommand
from detscore.present.comparison_view import conclusions
from detscore.present.json_output import scores_json
from detscore.present.layout import Paragraph
from detscore.present.score_view import headline, inputs_paragraph


@click.command("report", cls=Subcommand)
@click.argument("gt")
@click.argument("preds", metavar="PRED [PRED...]", nargs=-1, required=True)
@click.option("--output", "-o", metavar="FILE", default="report.html", help="Default: report.html.")
@click.option("--title", metavar="TEXT", help="Default: the names of the model and the labels.")
@click.option("--model", metavar="NAME", help="The PRED that the page is about. Default: the last.")
@click.option("--no-images", is_flag=True, help="Draw on blank frames, to keep pictures private.")
@click.option(
    "--history",
    metavar="LOG",
    multiple=True,
    help="Add the curves of a training log. May be repeated.",
)
@common_options
@require_option
@resampling_options
def command(
    gt: str,
    preds: tuple[str, ...],
    output: str,
    title: str | None,
    model: str | None,
    no_images: bool,
    history: tuple[str, ...],
    requirements: list[Requirement],
    resamples: int,
    seed: int,
    as_json: bool,
    percent: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Writes a page on the predictions PRED and the ground truth GT, to mail or to attach.

    Several PRED are compared with the first, and the rest of the page is about the last.
    NAME=PATH names a model or a log.

    \b
    Examples:
      detscore report instances_val.json predictions.json -o report.html
      detscore report data.yaml pred.json --history results.csv --no-images
      detscore report gt.json main=a.json branch=b.json --require 'mAP50>=0.85'
    """
    request = Request(
        path=output,
        title=title,
        model=model,
        images=given["images"],
        no_images=no_images,
        logs=named_paths(history) if history else {},
        requirements=requirements,
        resampling=Resampling(resamples, seed).checked(),
        percent=percent,
    )
    models = named_paths(preds)
    with progress_bar(quiet) as progress:
        by_task = scored_models(gt, models, library_options(given), progress)
        inputs = [gt, *models.values(), *given.values()]
        result, comparison, judged, warnings = write_report(by_task, request, inputs, progress)
    verdicts = Verdicts(judged)
    if as_json:
        document = scores_json(result) | {"warnings": warnings, "report": output}
        show_json(document | verdicts.to_json())
    else:
        show(
            [
                inputs_paragraph(result),
                Paragraph([headline(result, percent)], strong=True),
                *([conclusions(comparison, percent)] if comparison else []),
                *verdicts.view(percent),
                Paragraph([f"The report is {output}"]),
            ]
        )
    if not quiet:
        warn(warnings)
    verdicts.exit_unless_met()
