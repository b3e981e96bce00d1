"""`detscore eval`."""

from typing import Any

import click

from detscore.analysis.requirements import Requirement, judge
from detscore.analysis.statistics.bootstrap import Resampling
from detscore.api.evaluation import scorer
from detscore.api.result import Result
from detscore.cli.cluster import cluster_client, cluster_options
from detscore.cli.options import common_options, library_options
from detscore.cli.output import progress_bar, show, show_json, warn
from detscore.cli.plotting import PlotFolder, plot_options
from detscore.cli.requiring import Verdicts, require_option
from detscore.cli.resampling import resampling_options
from detscore.cli.subcommand import Subcommand
from detscore.present.score_view import score_view
from detscore.tables.errors import InputError


@click.command("eval", cls=Subcommand)
@click.argument("gt")
@click.argument("pred")
@common_options
@require_option
@click.option("--ci", is_flag=True, help="Add 95% intervals, from a bootstrap over the images.")
@click.option(
    "--export",
    metavar="[TABLE=]PATH",
    multiple=True,
    help="Write the table per_class, per_image or per_match to a .csv or .parquet file, or all "
    "three into a folder. May be repeated.",
)
@resampling_options
@plot_options
@cluster_options
def command(
    gt: str,
    pred: str,
    requirements: list[Requirement],
    ci: bool,
    export: tuple[str, ...],
    resamples: int,
    seed: int,
    plots: PlotFolder | None,
    scheduler: str | None,
    workers: int | None,
    dashboard: int | None,
    as_json: bool,
    percent: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Scores the predictions PRED against the ground truth GT.

    GT is a COCO file, a YOLO data.yaml, a folder of VOC or text labels, or a table. PRED is what
    the model saved, with its scores: a JSON file, a folder of text files, or a table.

    \b
    Examples:
      detscore eval instances_val.json predictions.json
      detscore eval data.yaml runs/detect/val --protocol ultralytics
      detscore eval VOCdevkit/VOC2007 results --split test --protocol voc07
      detscore eval gt.json pred.json --task bbox --iou 0.5 --classes car,bus
      detscore eval gt.json pred.json --ci
      detscore eval gt.parquet shards/ --workers 4
      detscore eval gt.json pred.json --json --require 'mAP50>=0.85'
    """
    options = library_options(given)
    resampling = Resampling(resamples, seed).checked()
    plan = []
    if export:
        from detscore.api import exports

        plan = [step for text in export for step in exports.parsed_exports(text)]
    if ci or plots:
        from detscore.analysis.statistics.intervals import find_intervals
        from detscore.present.interval_view import interval_view, intervals_json
    if (scheduler or workers) and (ci or plots or any(name != "per_class" for name, _ in plan)):
        raise InputError(
            "--ci, --plots and tables other than per_class need every prediction on one machine, "
            "not a cluster."
        )
    with cluster_client(scheduler, workers, dashboard) as client, progress_bar(quiet) as progress:
        score = scorer(gt, pred, options, progress, client)
        result = score(options)
        wants_boxes = "task" not in options and result.task != "bbox"
        also = [score({**options, "task": "bbox"})] if wants_boxes else []
        verdicts = Verdicts(judge(result, each) for each in requirements)
        intervals = {
            each: find_intervals(each, resampling, progress) for each in (*also, result) if ci
        }
    for each, own in intervals.items():
        each.warnings += own.warnings
    if plan:
        exports.export(result, plan, [gt, pred, *options.values()])
    if plots:
        from detscore.present.plots.saving import result_plots, save_plots

        own = intervals.get(result) or find_intervals(result, resampling, headlines_only=True)
        result.warnings += save_plots(result_plots(result, own), *plots)

    def as_document(each: Result) -> dict[str, Any]:
        return each.to_json() | (intervals_json(intervals[each]) if ci else {})

    if as_json:
        document = as_document(result)
        if also:
            document["also"] = {each.task: as_document(each) for each in also}
        show_json(document | verdicts.to_json())
    else:
        *view, signature = score_view(result, percent=percent, also=also)
        for each, own in intervals.items():
            view += interval_view(each, own, percent=percent)
        show([*view, signature, *verdicts.view(percent)])
    if not quiet:
        warn(result.warnings)
    verdicts.exit_unless_met()
