"""hotcoco by a script, which is several times faster than its command on large files."""

from functools import partial

from benchmarks.runners.process import script_figures

run = partial(script_figures, "hotcoco")
