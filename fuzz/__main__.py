"""Builds a checked copy of the package, and fuzzes the targets in it one after another."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import atheris

from fuzz import INPUTS, TARGETS

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "fuzz"
SANITIZERS = "-fsanitize=address,fuzzer-no-link"


def build() -> None:
    """In a copy, since Python cannot import these kernels without the sanitizer's runtime."""
    binaries = shutil.ignore_patterns("*.so", "__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "src", WORK / "src", ignore=binaries, dirs_exist_ok=True)
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy2(ROOT / name, WORK)
    settings = {
        "DETSCORE_CHECK_BOUNDS": "1",
        "CC": "clang",
        "LDSHARED": "clang -shared",
        "CFLAGS": f"{SANITIZERS} -fno-omit-frame-pointer -w",
    }
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=WORK, env=os.environ | settings, check=True)


def fuzz(target: str, seconds: int) -> int:
    corpus = WORK / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    settings = {
        "LD_PRELOAD": str(Path(atheris.path()) / "asan_with_fuzzer.so"),
        "ASAN_OPTIONS": "detect_leaks=0",  # The interpreter never frees its own tables.
        "PYTHONMALLOC": "malloc",  # Python's pools would hide the ends of small buffers.
        "PYTHONPATH": str(WORK / "src"),
        "OPENBLAS_NUM_THREADS": "1",
    }
    limits = [f"-max_total_time={seconds}", "-max_len=2048", "-timeout=60", "-rss_limit_mb=3072"]
    keep = f"-artifact_prefix={WORK / target}-"
    command = [sys.executable, "-m", "fuzz.driver", target, corpus, INPUTS / target, keep, *limits]
    return subprocess.run(command, cwd=ROOT, env=os.environ | settings).returncode


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"Default: {', '.join(TARGETS)}.")
    parser.add_argument("--seconds", type=int, default=600, help="For each target. Default: 600.")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    build()
    if failed := [name for name in arguments.targets or TARGETS if fuzz(name, arguments.seconds)]:
        sys.exit(f"Failed: {', '.join(failed)}. The inputs that did it are in {WORK}.")


main()
