"""The options of every command that reads GT and PRED."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import click

from detscore.api.options import Options
from detscore.cli.subcommand import SharedOption
from detscore.protocols.benchmarks import PROTOCOL_NAMES
from detscore.tables.errors import InputError, quoted
from detscore.tables.tasks import SHAPE_OF_TASK

Command = TypeVar("Command", bound=Callable[..., Any])


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """As if they stood above the command, one on the other."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_scoring = partial(click.option, cls=SharedOption, heading="Scoring")
_reading = partial(click.option, cls=SharedOption, heading="Reading, where the files leave it open")
_output = partial(click.option, cls=SharedOption, heading="Output")

scoring_options = stacked(
    _scoring(
        "--task",
        type=click.Choice(list(SHAPE_OF_TASK), case_sensitive=False),
        help="What to compare. Default: the richest shape that both sides hold, and boxes too.",
    ),
    _scoring(
        "--protocol",
        metavar="NAME",
        help=f"Whose rule to follow: {', '.join(PROTOCOL_NAMES)}. Default: coco, or lvis or "
        "crowdpose if the labels carry their fields.",
    ),
    _scoring("--iou", metavar="LIST", help="Thresholds: 0.5, 0.3,0.5,0.7 or 0.5:0.95:0.05."),
    _scoring(
        "--max-dets",
        metavar="N|none",
        help="The cap on predictions. COCO's is 100 per image and class, and is lifted if an "
        "image holds more objects of one class.",
    ),
    _scoring(
        "--conf",
        type=float,
        metavar="SCORE",
        help="Give precision, recall and counts at this score, not at the best F1. AP stays.",
    ),
    _scoring("--min-score", type=float, metavar="SCORE", help="Drop predictions below this."),
    _scoring(
        "--difficult",
        type=click.Choice(["ignore", "count"], case_sensitive=False),
        help="Whether objects marked difficult must be found. Default: ignore.",
    ),
    _scoring("--sigmas", metavar="LIST", help="The OKS sigma of each keypoint: 0.05,0.08,..."),
    _scoring("--classes", metavar="LIST", help="Score only these names or ids: car,bus."),
    _scoring("--class-agnostic", is_flag=True, help="Pool all classes into one."),
    _scoring(
        "--rename",
        metavar="OLD=NEW",
        multiple=True,
        help="Rename a class on both sides; equal names are pooled. May be repeated.",
    ),
    _scoring("--size-ranges", metavar="LIST", help="Own sizes, as areas: tiny=0:256,rest=256:inf."),
    _scoring(
        "--only-images",
        metavar="FILE|labelled|predicted",
        help="Score only the images in a list file, those with objects, or those with predictions.",
    ),
    _scoring("--threads", type=int, metavar="N", help="Default: all usable cores."),
)
reading_options = stacked(
    _reading(
        "--split",
        metavar="NAME|FILE",
        help="The split of a YOLO or VOC data set, or a file that lists its images. Default: val.",
    ),
    _reading(
        "--names",
        metavar="FILE|coco80",
        help="The labels' classes: a list from id 0, or a data.yaml. Default: found beside them.",
    ),
    _reading("--images", metavar="DIR", help="The pictures. Default: found beside the labels."),
    _reading(
        "--image-sizes",
        metavar="FILE",
        help='For absent pictures: JSON like {"a.jpg": [640, 480]}, or CSV of name,width,height.',
    ),
    _reading("--image-labels", metavar="FILE", help="Open Images' image-level labels (CSV)."),
    _reading("--hierarchy", metavar="FILE", help="Open Images' class hierarchy (JSON)."),
    _reading(
        "--pred-names",
        metavar="FILE|coco80",
        help="The model's own class names, one a line from id 0, to join classes by name.",
    ),
    _reading(
        "--pred-first-id",
        type=int,
        metavar="0|1",
        help="The number that the predictions give the first class. Default: what the data shows.",
    ),
    _reading(
        "--columns",
        metavar="ROLE=NAME,...",
        multiple=True,
        help="A table's columns that have unusual names: image_id=frame,score=p.",
    ),
    _reading(
        "--gt-format",
        metavar="NAME|LAYOUT",
        help="A format, or the columns of text files: class,x,y,w,h. Default: recognised.",
    ),
    _reading(
        "--pred-format",
        metavar="NAME|LAYOUT",
        help="The same for PRED: class,score,cx,cy,w,h.",
    ),
)
output_options = stacked(
    _output("--json", "as_json", is_flag=True, help="Print JSON in place of the tables."),
    _output("--percent", is_flag=True, help="Show 50.5 for 0.505 in the tables."),
    _output("--quiet", "-q", is_flag=True, help="No warnings or progress bar on stderr."),
)
common_options = stacked(scoring_options, reading_options, output_options)
"""The command gets `as_json`, `percent` and `quiet`, and the rest as `**given`."""


def library_options(given: dict[str, Any]) -> Options:
    options = {name: value for name, value in given.items() if value not in (None, ())}
    if "rename" in options:
        options["rename"] = _renames(options["rename"])
    return cast("Options", options)


def _renames(given: Sequence[str]) -> dict[str, str]:
    renames = {}
    for text in given:
        for entry in text.split(",") if text.count("=") > 1 else [text]:
            old, _, new = map(str.strip, entry.partition("="))
            if not (old and new):
                raise InputError(f"--rename must be like van=car, not {quoted(entry)}.")
            renames[old] = new
    return renames
