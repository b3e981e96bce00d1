"""The `detscore` command: finds the subcommand, and turns failures into one message."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper

import click

from detscore.version import __version__

# Each is the `command` of the module of that name, imported only when it is needed.
COMMANDS = ("eval", "diagnose", "compare", "explain", "report", "history", "convert", "demo")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"detscore.cli.{cmd_name}").command
        return command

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
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    commands(prog_name="detscore")
