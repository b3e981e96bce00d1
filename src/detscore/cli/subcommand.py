"""A command whose help has headings, and which says what to do about too many paths."""

from typing import Any

import click

from detscore.tables.errors import listed


class SharedOption(click.Option):
    """One that many commands take. Help lists it under `heading`, after the command's own."""

    def __init__(self, *names: Any, heading: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


class Subcommand(click.Command):
    allow_extra_args = True  # Click's own refusal would list a whole folder.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            ctx.fail(
                f"There is more than GT and PRED: {listed(extra, 2)}. For many files of one model, "
                "give their folder. For several models, use `detscore compare`."
            )
        return extra

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                heading = option.heading if isinstance(option, SharedOption) else "Options"
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)
