"""detscore. The clock counts its import of PyArrow."""

from benchmarks.runners.files.detscore import run

__all__ = ["run"]
