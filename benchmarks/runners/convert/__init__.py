"""Writes the labels, the predictions or the matches. The job's variant is that and a format."""

import os
from tempfile import TemporaryDirectory

from benchmarks.job import Figures, Job


def load(job: Job) -> tuple[TemporaryDirectory]:
    """It is removed when the process ends, which is not timed."""
    return (TemporaryDirectory(),)


def figures_of(folder: str) -> Figures:
    """The tools' class lists differ, so only the fullest folder of label files is counted."""
    names = max((files for _, _, files in os.walk(folder)), key=len)
    return {"files": len(names) - ("data.yaml" in names)}
