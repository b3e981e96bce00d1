"""Replays the fuzzer's small inputs, among them each one that ever found a fault."""

from importlib import import_module

import pytest

from fuzz import INPUTS, TARGETS

KEPT = [path for target in TARGETS for path in sorted((INPUTS / target).iterdir())]


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_kernels_pass_the_targets_checks(path):
    import_module(f"fuzz.{path.parent.name}").check(path.read_bytes())
