"""Fuzzes the kernels that read untrusted input. `make fuzz` runs it.

Each target is a module whose `check` takes any bytes, and raises if a kernel got them wrong.
`inputs/TARGET` holds the small inputs that the fuzzer starts from, and that the tests replay.
"""

from pathlib import Path

TARGETS = ("scanner", "run_lengths", "polygons")
INPUTS = Path(__file__).parent / "inputs"
