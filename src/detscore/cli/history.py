"""`detscore history`."""

import click

from detscore.analysis.runs import find_runs
from detscore.api.model_names import named_paths
from detscore.cli.options import output_options
from detscore.cli.output import show, show_json, warn
from detscore.cli.plotting import PlotFolder, plot_options
from detscore.formats.logs.reading import read_log
from detscore.present.history_view import history_json, history_view


@click.command("history")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--by", metavar="METRIC", help="Choose the best step by this. Default: mAP50-95.")
@click.option("--all", "every_step", is_flag=True, help="List every step, and not a dozen.")
@plot_options
@output_options
def command(
    logs: tuple[str, ...],
    by: str | None,
    every_step: bool,
    plots: PlotFolder | None,
    as_json: bool,
    percent: bool,
    quiet: bool,
) -> None:
    """Shows each LOG's curves, its best step, and signs of a plateau or of overfitting.

    A LOG is Ultralytics' results.csv, MMDetection's or MMPose's scalars.json, Detectron2's
    metrics.json, what detscore.History writes, or a run's folder. NAME=PATH names a run.

    \b
    Examples:
      detscore history runs/detect/train/results.csv
      detscore history old=runs/a new=runs/b --by mAP50 --plots plots
    """
    paths = named_paths(logs)
    found = find_runs({name: read_log(path) for name, path in paths.items()}, by)
    if plots:
        from detscore.present.plots.saving import history_plots, save_plots

        found.warnings.extend(save_plots(history_plots(found), *plots, inputs=paths.values()))
    if as_json:
        show_json(history_json(found))
    else:
        show(history_view(found, percent=percent, every_step=every_step))
    if not quiet:
        warn([*found.unevaluated, *found.warnings] if as_json else found.warnings)
