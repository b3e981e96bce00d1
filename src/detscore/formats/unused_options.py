"""Notes on options that the inputs give nothing to do."""

from pathlib import Path

from detscore.formats.disk.folders import given_split, split_of
from detscore.formats.options import ReadOptions
from detscore.formats.tabular.roles import column_pairs, plain, role_spelled
from detscore.tables.errors import quoted
from detscore.tables.sources import Source


def unused_split(name: str, options: ReadOptions) -> list[str]:
    """For labels that have no splits. Nothing is said if their path shows them to be that one."""
    split, parts = given_split(options), Path(name).absolute().parts[-2:]
    if not split or split in parts or (split_of(split) or split) in map(split_of, parts):
        return []
    return [f"--split has no effect, since {name} has no splits."]


def unused_by_coco(name: str, options: ReadOptions) -> list[str]:
    notes = unused_split(name, options)
    if options.get("names") is not None:
        notes.append(
            f"--names has no effect, since {name} is COCO JSON, which has its own categories. "
            "Name the model's classes with --pred-names."
        )
    return notes


def unused_columns(sources: list[Source], options: ReadOptions) -> list[str]:
    """Each side takes the entries whose column it has, so only both together show a slip."""
    if any(source.is_table and not source.titles for source in sources):
        return []  # Its rows are on a cluster.
    titles = {plain(title) for source in sources for title in source.titles}
    return [
        f"--columns {quoted(f'{left}={right}')} has no effect: neither side has that column."
        for left, right in column_pairs(options.get("columns"))
        if right
        and not (role_spelled(left) and plain(right) in titles)
        and not (role_spelled(right) and plain(left) in titles)
    ]
