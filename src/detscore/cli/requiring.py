"""`--require`: targets that a command shows as met or not, and exits by."""

import sys
from typing import Any

import click

from detscore.analysis.requirements import Verdict, parse_requirement
from detscore.present.json_output import verdicts_json
from detscore.present.layout import Part
from detscore.present.score_view import verdicts_paragraph

require_option = click.option(
    "--require",
    "requirements",
    metavar="TARGET",
    multiple=True,
    callback=lambda _context, _option, texts: list(map(parse_requirement, texts)),
    help="Exit 1 unless this holds: 'mAP50>=0.85', 'recall[bus]>0.9'. May be repeated.",
)


class Verdicts(list[Verdict]):
    """Without targets, they add nothing to the output."""

    def to_json(self) -> dict[str, Any]:
        return {"requirements": verdicts_json(self)} if self else {}

    def view(self, percent: bool) -> list[Part]:
        return [verdicts_paragraph(self, percent)] if self else []

    def exit_unless_met(self) -> None:
        if not all(verdict.met for verdict in self):
            sys.exit(1)
