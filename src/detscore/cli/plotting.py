"""`--plots DIR`, for the commands that draw."""

from functools import wraps
from typing import Any, NamedTuple, cast

import click

from detscore.cli.options import Command


class PlotFolder(NamedTuple):
    path: str
    format: str


def plot_options(command: Command) -> Command:
    """The command gets `plots`: a `PlotFolder`, or None."""

    @click.option(
        "--plots",
        metavar="DIR",
        type=click.Path(file_okay=False),
        help="Save plots in this folder.",
    )
    @click.option(
        "--plot-format",
        type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
        default="png",
        show_default=True,
        help="The plots' file type.",
    )
    @wraps(command)
    def with_folder(plots: str | None, plot_format: str, **given: Any) -> Any:
        if plots:
            from detscore.present.plots.canvas import require_matplotlib

            require_matplotlib()  # Before the scoring, which may be long.
        return command(plots=PlotFolder(plots, plot_format) if plots else None, **given)

    return cast("Command", with_folder)
