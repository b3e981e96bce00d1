"""Hands a result's tables over as Arrow tables or as files."""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from math import isnan
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from detscore.formats.disk.files import FilePath
from detscore.formats.disk.shards import input_files, kind_of
from detscore.formats.disk.writing import written_whole
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.optional_libraries import require_libraries

TableName: TypeAlias = Literal["per_class", "per_image", "per_match"]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)


def result_table(scores: Scores, table: str) -> Any:
    require_libraries("Exporting a table", "pyarrow")
    from detscore.present import result_tables

    return getattr(result_tables, _table_named(table))(scores)


def planned_exports(target: FilePath, table: str | None = None) -> list[tuple[TableName, Path]]:
    """A file holds `table`, or the one that its name suggests; a folder holds all three."""
    require_libraries("Exporting a table", "pyarrow")
    path = Path(target)
    kind = kind_of(path)
    if kind == "csv" or (kind == "parquet" and path.suffix.lower() != ".gz"):
        return [(_table_named(table or _suggested(path.name) or "per_class"), path)]
    if path.suffix and not path.is_dir() and not os.fsdecode(target).endswith(("/", os.sep)):
        raise InputError(f"{path} must end in .csv, .tsv or .parquet, or be a folder.")
    return [
        (name, path / f"{name}.csv") for name in ([_table_named(table)] if table else TABLE_NAMES)
    ]


def parsed_exports(text: str) -> list[tuple[TableName, Path]]:
    """From `PATH` or `TABLE=PATH`."""
    table, _, path = text.partition("=")
    is_named = path and re.fullmatch(r"[\w-]+", table)
    return planned_exports(path, table) if is_named else planned_exports(text)


def export(
    scores: Scores, plan: Iterable[tuple[TableName, Path]], inputs: Iterable[object] = ()
) -> None:
    from detscore.formats.writers.table_files import save_csv, save_parquet
    from detscore.formats.writers.targets import check_apart

    sources = scores.truth.source.name, scores.census.source.name
    kept = input_files(*inputs, *sources)
    # No file takes its place until all are written.
    with ExitStack() as drafts:
        for name, path in plan:
            check_apart(path, sources, {})
            draft = drafts.enter_context(written_whole(path, inputs=kept))
            table = result_table(scores, name)
            if kind_of(path) == "csv":
                save_csv(table, draft, scores.workers)
            else:
                point = scores.operating_point
                conf = None if isnan(point.conf) else point.conf
                facts = {"table": name, "signature": scores.signature}
                save_parquet(
                    table, draft, {**facts, "iou": point.iou, "conf": conf}, scores.workers
                )


def _suggested(text: str) -> TableName | None:
    found = [name for name in TABLE_NAMES if name.removeprefix("per_") in text.lower()]
    return found[0] if len(found) == 1 else None


def _table_named(text: str) -> TableName:
    if (name := _suggested(str(text))) is None:
        raise InputError(f"The table must be one of {listed(TABLE_NAMES)}, not {quoted(text)}.")
    return name
