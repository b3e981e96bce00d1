"""The `detscore` command: finds the subcommand, and turns failures into one message."""

import atexit
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper

import click

from detscore.version import __version__

# Each is the `command` of the module of that name, which is imported only to run it.
COMMANDS = {
    "eval": "Score predictions: mAP, precision and recall.",
    "diagnose": "Say where the lost points went, and what to do.",
    "compare": "Say which model is better, and whether it is more than noise.",
    "explain": "Say why tools give different numbers for the same files.",
    "report": "Write one HTML page, with the mistakes on the images.",
    "history": "Show curves and the best epoch from training logs.",
    "convert": "Write labels or predictions in another format.",
    "demo": "Draw a small data set and score two models on it.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:  # The shell is asking for completions.
                return None
            from difflib import get_close_matches

            meant, *_ = *get_close_matches(cmd_name.lower(), COMMANDS), "eval"
            ctx.fail(f"No such command {cmd_name!r}. Did you mean `detscore {meant}`?")
        command: click.Command = import_module(f"detscore.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        from detscore.cli.output import fail
        from detscore.tables.errors import InputError

        try:
            return super().invoke(ctx)
        except InputError as error:
            fail(str(error))
        except MemoryError:
            fail("There is not enough memory to score these inputs.")
        except KeyboardInterrupt:
            # Click would exit with 1, which means that a requirement was not met.
            sys.exit(130)
        except BrokenPipeError:
            # As a program that SIGPIPE stops. Python would complain if its last flush failed too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except OSError as error:
            fail(f"{error.filename or 'The output'} cannot be written: {error.strerror}.")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="detscore %(version)s")
def commands() -> None:
    """Scores object detectors: mAP50, mAP75 and mAP50-95, exactly and fast.

    \b
    Try it:        detscore demo
    Score a model: detscore eval labels.json predictions.json

    Exit status: 0 done, 1 a requirement was not met, 2 bad input or usage.
    """


def main() -> None:
    # No BLAS is used, and its idle threads would spin on the cores that scoring needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching modules for cycles, as they load and again at exit, is a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    commands(prog_name="detscore")
