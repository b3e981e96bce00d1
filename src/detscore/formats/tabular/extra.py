"""PyArrow is optional. Without it, a table is met with one line that says how to install it."""

from importlib.util import find_spec

from detscore.tables.errors import MissingExtra


def require_pyarrow(purpose: str) -> None:
    if find_spec("pyarrow") is None:
        raise MissingExtra(
            f"{purpose} needs PyArrow. Install it with: pip install 'detscore[tables]'"
        )
