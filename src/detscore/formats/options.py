"""The options that say how to read the inputs."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from detscore.formats.files import FilePath


class ReadOptions(TypedDict, total=False):
    pred_names: FilePath | Sequence[str] | Mapping[int, str] | None
    rename: Mapping[str, str] | None
