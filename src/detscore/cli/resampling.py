"""The options of the commands that resample the images."""

import click

from detscore.analysis.statistics.bootstrap import RESAMPLES
from detscore.cli.options import Command


def resampling_options(command: Command) -> Command:
    """The command gets `resamples` and `seed`."""
    command = click.option(
        "--seed", type=int, default=0, metavar="N", help="Another seed draws other resamples."
    )(command)
    return click.option(
        "--resamples",
        type=int,
        default=RESAMPLES,
        metavar="N",
        help=f"How often to resample the images for intervals. Default: {RESAMPLES}.",
    )(command)
