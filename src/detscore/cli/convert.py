"""`detscore convert`."""

from typing import Any

import click

from detscore.api.conversion import TARGETS, convert
from detscore.cli.options import library_options, reading_options
from detscore.cli.output import progress_bar, warn
from detscore.present.terminal import printable
from detscore.tables.tasks import SHAPE_OF_TASK


@click.command("convert")
@click.argument("source")
@click.argument("target")
@click.option(
    "--to",
    "--format",
    type=click.Choice(list(TARGETS), case_sensitive=False),
    help="The target's format. Default: what its name shows.",
)
@click.option(
    "--gt",
    metavar="LABELS",
    help="For predictions: their labels, whose images, sizes and classes they then take.",
)
@click.option(
    "--task",
    type=click.Choice(list(SHAPE_OF_TASK), case_sensitive=False),
    help="Keep only the boxes and this task's shapes. Default: all that the target can hold.",
)
@click.option("--copy-images", is_flag=True, help="Copy the pictures into a YOLO or VOC folder.")
@reading_options
@click.option("--quiet", "-q", is_flag=True, help="No warnings or progress bar on stderr.")
def command(source: str, target: str, quiet: bool, **given: Any) -> None:
    """Writes SOURCE, labels or predictions, to TARGET, and says what that cannot hold.

    \b
    Examples:
      detscore convert data.yaml labels.json
      detscore convert instances_val.json dataset --to yolo --copy-images
      detscore convert predictions.json predictions.parquet
      detscore convert runs/val/labels predictions.csv --gt data.yaml
    """
    options: Any = library_options(given)
    with progress_bar(quiet) as progress:
        done = convert(source, target, progress=progress, **options)
    click.echo(printable(done.summary))
    if not quiet:
        warn(done.warnings)
