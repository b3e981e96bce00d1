"""Notes on options that the labels give nothing to do."""

from pathlib import Path

from detscore.formats.folders import given_split, split_of
from detscore.formats.options import ReadOptions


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
