"""`detscore compare`."""

import os
import sys
from itertools import pairwise
from typing import Any

import click

from detscore.analysis.requirements import Requirement, judge
from detscore.analysis.statistics.bootstrap import Resampling
from detscore.analysis.statistics.comparison import checked_margin
from detscore.api.comparison import Comparison, model_warnings
from detscore.api.model_names import named_paths
from detscore.cli.models import scored_models
from detscore.cli.options import common_options, library_options
from detscore.cli.output import progress_bar, show, show_json, warn
from detscore.cli.plotting import PlotFolder, plot_options
from detscore.cli.requiring import Verdicts, require_option
from detscore.cli.resampling import resampling_options
from detscore.cli.subcommand import Subcommand
from detscore.present.comparison_view import comparison_view, conclusions, gate_paragraph
from detscore.present.layout import Paragraph
from detscore.present.paper_tables import WRITERS, TableFormat
from detscore.present.score_view import labels_line
from detscore.tables.errors import InputError


class Compare(Subcommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would take a path that follows a bare --fail-if-worse for its margin."""
        for at, (flag, value) in enumerate(pairwise(args)):
            is_number = value.replace(".", "").isdigit()
            is_path = not is_number and os.path.exists(value.split("=", 1)[-1])  # noqa: PTH110
            if flag == "--fail-if-worse" and is_path:
                args[at] += "=0"
        return super().parse_args(ctx, args)


@click.command("compare", cls=Compare)
@click.argument("gt")
@click.argument("preds", metavar="PRED PRED...", nargs=-1)
@common_options
@require_option
@click.option(
    "--fail-if-worse",
    "gate",
    metavar="[MARGIN]",
    is_flag=False,
    flag_value="0",
    help="Exit 1 if a model's headline drops by more than both noise and MARGIN: 0.01 or 1%.",
)
@click.option(
    "--table",
    type=click.Choice(list(WRITERS), case_sensitive=False),
    help="Print a table for a paper, with the signature, in place of the tables.",
)
@resampling_options
@plot_options
def command(
    gt: str,
    preds: tuple[str, ...],
    gate: str | None,
    table: TableFormat | None,
    resamples: int,
    seed: int,
    plots: PlotFolder | None,
    requirements: list[Requirement],
    as_json: bool,
    percent: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Sets models against the first PRED, the baseline, on the ground truth GT.

    NAME=PATH names a model. Otherwise the part of its path that differs does.

    \b
    Examples:
      detscore compare gt.json runs/old/pred.json runs/new/pred.json
      detscore compare gt.json main=a.json branch=b.json --fail-if-worse 0.005
      detscore compare gt.json a.json b.json c.json --table latex --percent
    """
    margin = None if gate is None else _margin(gate)
    if len(preds) < 2:
        raise InputError("compare needs GT and at least two PRED: the baseline, then the others.")
    if table and as_json:
        raise InputError("--table and --json both say what to print. Give one of them.")
    models = named_paths(preds)
    resampling = Resampling(resamples, seed).checked()
    with progress_bar(quiet) as progress:
        by_task = scored_models(gt, models, library_options(given), progress)
        comparison, *also = (Comparison(each, resampling, progress) for each in by_task)
    comparison.warnings[:0] = model_warnings(comparison.models)
    if plots:
        from detscore.present.plots.saving import comparison_plots, save_plots

        comparison.warnings += save_plots(comparison_plots(comparison), *plots)
    worse = [] if margin is None else [each.model for each in comparison.worse(margin)]
    verdicts = Verdicts(
        judge(comparison.models[model], each._replace(text=f"{each.text} for {model}"))
        for model in comparison.challengers
        for each in requirements
    )
    if table:
        click.echo(comparison.to_table(table, percent=percent))
    elif as_json:
        document = comparison.to_json() | verdicts.to_json()
        if also:
            document["also"] = {"bbox": also[0].to_json()}
        if margin is not None:
            document["gate"] = {"margin": margin, "passed": not worse, "worse": worse}
        show_json(document)
    else:
        *view, footer = comparison_view(comparison, percent=percent)
        view += [conclusions(each, percent) for each in also]
        gates = [] if margin is None else [gate_paragraph(comparison, margin, percent)]
        labels = Paragraph([labels_line(comparison.models[comparison.baseline])])
        show([labels, *view, footer, *gates, *verdicts.view(percent)])
    if not quiet:
        warn(comparison.warnings)
        if table and margin is not None and worse:
            warn(gate_paragraph(comparison, margin, percent).lines)
        if table:
            warn([f"NOT MET: {each.requirement.text}" for each in verdicts if not each.met])
    verdicts.exit_unless_met()
    if worse:
        sys.exit(1)


def _margin(text: str) -> float:
    try:
        margin: object = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        margin = text
    return checked_margin(margin)
