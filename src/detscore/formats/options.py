"""The options that say how to read the inputs."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from detscore.formats.disk.files import FilePath


class ReadOptions(TypedDict, total=False):
    split: FilePath | None
    names: FilePath | Sequence[str] | Mapping[int, str] | None
    images: FilePath | None
    image_sizes: FilePath | Mapping[str, Sequence[float]] | None
    image_labels: FilePath | None
    hierarchy: FilePath | None
    columns: Mapping[str, str] | str | Sequence[str] | None
    gt_format: str | None
    pred_format: str | None
    pred_names: FilePath | Sequence[str] | Mapping[int, str] | None
    pred_first_id: int | None
    rename: Mapping[str, str] | None
