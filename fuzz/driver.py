"""Runs one target under libFuzzer: `python -m fuzz.driver TARGET [libFuzzer's arguments]`."""

import os
import sys
from importlib import import_module

import atheris


def abort(unraisable: "sys.UnraisableHookArgs") -> None:
    """A failed bounds check in a kernel that cannot raise is only reported, and then ignored."""
    sys.__unraisablehook__(unraisable)
    os.abort()


with atheris.instrument_imports(include=["detscore.formats"]):
    target = import_module(f"fuzz.{sys.argv.pop(1)}")
sys.unraisablehook = abort
atheris.Setup(sys.argv, target.check)
atheris.Fuzz()
