"""Libraries that are optional. A missing one is met with the command that installs it."""

from importlib.util import find_spec

from detscore.tables.errors import MissingExtra


def require_libraries(purpose: str, *modules: str) -> None:
    """The command names libraries, since pip would look for an extra of ours in a package index."""
    if missing := [name for name in modules if not find_spec(name)]:
        raise MissingExtra(
            f"{purpose} needs {' and '.join(missing)}. Run: pip install {' '.join(missing)}"
        )
