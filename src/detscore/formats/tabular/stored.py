"""What the Parquet files that we write say of the table as a whole."""

import json
from typing import Any

import pyarrow as pa

from detscore.tables.errors import InputError, quoted

METADATA_KEY = b"detscore"
FORMAT_VERSION = 1


def stored_facts(table: pa.Table, name: str) -> dict[str, Any]:
    """Nothing, for a table from elsewhere."""
    text = (table.schema.metadata or {}).get(METADATA_KEY)
    if text is None:
        return {}
    try:
        facts = dict(json.loads(text))
    except (TypeError, ValueError, RecursionError):
        facts = {}
    if (version := facts.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{name} has format_version {quoted(version)}, and this detscore reads only "
            f"{FORMAT_VERSION}. Upgrade detscore."
        )
    return facts
