"""The options of the commands that resample the images."""

import click

from detscore.analysis.statistics.bootstrap import RESAMPLES
from detscore.cli.options import stacked

resampling_options = stacked(
    click.option(
        "--resamples",
        type=int,
        default=RESAMPLES,
        metavar="N",
        help=f"How often to resample the images for intervals. Default: {RESAMPLES}.",
    ),
    click.option(
        "--seed", type=int, default=0, metavar="N", help="Another seed draws other resamples."
    ),
)
