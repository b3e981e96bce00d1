"""The measurements as JSON: every sample, with what it was measured on."""

import json
import math
import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib import metadata
from typing import Any

from benchmarks.measure import Sample
from benchmarks.table import Row


def json_record(rows: Mapping[str, Row], threads: int) -> str:
    results = {name: row.samples for name, row in rows.items()}
    record = {
        "platform": platform.platform(),
        "python": platform.python_version(),
        "threads": threads,
        "versions": {tool: _version(tool) for samples in results.values() for tool in samples},
        "floor_seconds": {name: row.floor_seconds for name, row in rows.items()},
        "workloads": {
            name: {tool: list(map(_strict, rounds)) for tool, rounds in samples.items()}
            for name, samples in results.items()
        },
    }
    return json.dumps(record, indent=2) + "\n"


def _strict(sample: Sample) -> dict[str, Any]:
    """Strict JSON has no nan."""
    figures = {name: None if math.isnan(value) else value for name, value in sample.figures.items()}
    return {**asdict(sample), "figures": figures}


def _version(tool: str) -> str | None:
    try:
        return metadata.version(tool)
    except metadata.PackageNotFoundError:  # Run from a source tree.
        return None
