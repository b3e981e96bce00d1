"""vernier, of which pip installs no command."""

from functools import partial

from benchmarks.runners.process import script_figures

run = partial(script_figures, "vernier")
