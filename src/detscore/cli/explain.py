"""`detscore explain`."""

from typing import Any

import click

from detscore.analysis.requirements import Requirement, judge
from detscore.api.evaluation import read_inputs
from detscore.api.explanation import explain_tables, with_start
from detscore.cli.options import common_options, library_options
from detscore.cli.output import progress_bar, show, show_json, warn
from detscore.cli.requiring import Verdicts, require_option
from detscore.cli.subcommand import Subcommand
from detscore.present.explanation_view import explanation_view
from detscore.present.score_view import inputs_paragraph
from detscore.protocols.benchmarks import named_protocol


@click.command("explain", cls=Subcommand)
@click.argument("gt")
@click.argument("pred")
@click.option("--from", "start", metavar="PROTOCOL", help="Default: --protocol, or else coco.")
@click.option("--to", "end", metavar="PROTOCOL", help="Default: ultralytics.")
@common_options
@require_option
def command(
    gt: str,
    pred: str,
    start: str | None,
    end: str | None,
    requirements: list[Requirement],
    as_json: bool,
    percent: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Scores PRED against GT under every protocol that applies, and splits the gap between two
    of them by changing one rule at a time.

    \b
    Examples:
      detscore explain data.yaml runs/detect/val/predictions.json
      detscore explain gt.json pred.json --from voc07 --to coco
      detscore explain gt.json pred.json --to ultralytics@8.3.100
    """
    options = with_start(library_options(given), start)
    if end:
        named_protocol(end, "bbox")  # A misspelling is refused before any file is read.
    with progress_bar(quiet) as progress:
        tables = read_inputs(gt, pred, options, progress)
        explanation, also = explain_tables(*tables, options, end, progress), None
        if "task" not in options and explanation.task != "bbox":
            also = explain_tables(*tables, {**options, "task": "bbox"}, end, progress)
    verdicts = Verdicts(judge(explanation.start, each) for each in requirements)
    if as_json:
        document = explanation.to_json() | verdicts.to_json()
        show_json(document | ({"also": {"bbox": also.to_json()}} if also else {}))
    else:
        boxes = explanation_view(also, percent=percent) if also else []
        view = [*boxes, *explanation_view(explanation, percent=percent)]
        show([inputs_paragraph(explanation.start), *view, *verdicts.view(percent)])
    if not quiet:
        warn(explanation.warnings)
    verdicts.exit_unless_met()
