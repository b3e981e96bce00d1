"""What a YOLO data.yaml says of its classes and keypoints. Its `download` key is never used."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from detscore.formats.disk.files import read_head
from detscore.formats.disk.folders import named, with_extension
from detscore.formats.joining.naming import class_names
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError, quoted


class YoloConfig(NamedTuple):
    path: Path
    keys: Mapping[str, Any]
    names: dict[Key, str] | None

    @property
    def skeleton(self) -> tuple[int, int] | None:
        """The number of keypoints, and of the numbers that each has."""
        if not (shape := self.keys.get("kpt_shape")):
            return None
        if isinstance(shape, list) and shape[1:] in (["2"], ["3"]) and str(shape[0]).isdecimal():
            return int(shape[0]), int(shape[1])
        raise InputError(f"{self.path}: kpt_shape must be like [17, 3], not {quoted(shape)}.")

    @property
    def class_facts(self) -> dict[str, Any]:
        facts = {
            "kpt_oks_sigmas": self.keys.get("kpt_oks_sigmas"),
            "kpt_shape": list(self.skeleton or ()),
        }
        return {name: value for name, value in facts.items() if value}


def read_config(path: Path) -> YoloConfig:
    from detscore.formats.disk.yaml_files import names_in, read_yaml

    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(
            f"{path} is not a YOLO data.yaml: it needs keys such as `val` and `names`."
        )
    keys = {key: value for key, value in document.items() if value not in ("null", "~", "None")}
    names, count = keys.get("names"), str(keys.get("nc", ""))
    if names and isinstance(names, str):
        return YoloConfig(path, keys, class_names(path.parent / names))
    if names:
        return YoloConfig(path, keys, names_in(names if isinstance(names, list) else keys, path))
    is_count = count.isdecimal() and len(count) < 7
    return YoloConfig(path, keys, class_names(range(int(count))) if is_count else None)


def config_in(folder: Path, files: list[str]) -> YoloConfig | None:
    """The folder's data.yaml, or its only YAML file that names classes."""
    found = with_extension(files, ".yaml") + with_extension(files, ".yml")
    file = named(found, "data.yaml", "dataset.yaml")
    if file is None:
        found = [each for each in found if "\nnames:" in "\n" + read_head(folder / each)]
        file = found[0] if len(found) == 1 else None
    return None if file is None else read_config(folder / file)
