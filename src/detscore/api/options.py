"""The keyword options of `evaluate`, and the protocol and selection that they amount to."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf, isnan
from typing import Any, Literal

import numpy as np

from detscore.formats.disk.files import FilePath, read_lines
from detscore.formats.joining.classes import find_classes
from detscore.formats.joining.file_names import find_files
from detscore.formats.joining.keys import find_keys
from detscore.formats.joining.labels import as_key
from detscore.formats.options import ReadOptions
from detscore.protocols.benchmarks import default_protocol, named_protocol
from detscore.protocols.protocol import Protocol, SizeRange
from detscore.protocols.thresholds import parse_thresholds
from detscore.scoring.selection import Selection
from detscore.tables.arrays import Bools
from detscore.tables.catalogs import Key
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.tasks import SHAPE_OF_TASK, Task


class Options(ReadOptions, total=False):
    """They mirror the command line, and docs/usage.md describes each.

    None means the default, except that `max_dets=None` means no cap.
    """

    task: Task | None
    protocol: str | Protocol | None
    iou: str | float | Iterable[float] | None
    max_dets: int | Literal["none"] | None
    conf: float | None
    min_score: float | None
    difficult: Literal["ignore", "count"] | None
    sigmas: str | Iterable[float] | None
    classes: str | Iterable[Key] | None
    class_agnostic: bool
    size_ranges: str | Mapping[str, tuple[float, float]] | None
    only_images: FilePath | Iterable[Key] | None
    threads: int | None


KINDS: dict[str, tuple[Any, str]] = {
    "protocol": (str | Protocol, "a name or a Protocol"),
    "rename": (Mapping, 'a dict like {"van": "car"}'),
    "threads": (int | np.integer, "a whole number"),
    "image_sizes": (str | os.PathLike | Mapping, "a path or a dict"),
    **dict.fromkeys(
        ("split", "images", "image_labels", "hierarchy"), (str | os.PathLike, "a path or a name")
    ),
    **dict.fromkeys(("classes", "sigmas"), (Iterable, "a list")),
    **dict.fromkeys(
        ("only_images", "names", "pred_names"), (Iterable | os.PathLike, "a list or a path")
    ),
}


def check_options(options: Options) -> None:
    """Refuses what is wrong whatever the inputs hold, before time is spent on reading them."""
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise TypeError(
            f"Unknown option {unknown[0]!r}. Choose from {', '.join(Options.__annotations__)}."
        )
    for name, choices in (("task", list(SHAPE_OF_TASK)), ("difficult", ["ignore", "count"])):
        if (value := options.get(name)) not in (None, *choices):
            raise InputError(f"--{name} must be one of {listed(choices)}, not {quoted(value)}.")
    for name in ("conf", "min_score"):
        optional_number(options, name)
    for name, (kinds, wanted) in KINDS.items():
        if (value := options.get(name)) is not None and not isinstance(value, kinds):
            raise InputError(f"{name} must be {wanted}, not {quoted(value)}.")
    _whole_number(1 if options.get("threads") is None else options.get("threads"), "--threads")
    chosen = options.get("protocol")
    _adjusted(
        chosen if isinstance(chosen, Protocol) else named_protocol(chosen or "coco", "bbox"),
        options,
    )


def protocol_of(options: Options, truth: GroundTruth, task: Task) -> Protocol:
    chosen = options.get("protocol")
    if chosen is None:
        chosen = default_protocol(truth, task)
    return _adjusted(
        chosen if isinstance(chosen, Protocol) else named_protocol(chosen, task), options
    )


def selection_of(options: Options, truth: GroundTruth, predictions: Predictions) -> Selection:
    images, classes = options.get("only_images"), options.get("classes")
    return Selection(
        images=None if images is None else _chosen_images(images, truth, predictions),
        classes=None if classes is None else _chosen_classes(classes, truth),
        min_score=optional_number(options, "min_score"),
        class_agnostic=bool(options.get("class_agnostic")),
    )


def optional_number(options: Mapping[str, Any], name: str) -> float | None:
    value = options.get(name)
    return None if value is None else _number(value, f"--{name.replace('_', '-')}")


def _adjusted(protocol: Protocol, options: Options) -> Protocol:
    changes: dict[str, Any] = {}
    if (iou := options.get("iou")) is not None:
        changes["iou_thresholds"] = parse_thresholds(iou)
    if "max_dets" in options:
        cap = options["max_dets"]
        unlimited = str(cap).lower() in ("none", "inf")
        changes["max_dets"] = None if unlimited else _whole_number(cap, "--max-dets", " or none")
        changes["lifts_cap"] = False
    if options.get("difficult") == "count":
        changes["difficult"] = "count"
    if (sigmas := options.get("sigmas")) is not None:
        values = sigmas.split(",") if isinstance(sigmas, str) else sigmas
        changes["sigmas"] = tuple(_number(value, "Each of --sigmas") for value in values)
    if (sizes := options.get("size_ranges")) is not None:
        changes["size_ranges"] = _size_ranges(sizes)
    return replace(protocol, **changes)


def _number(value: Any, option: str) -> float:
    try:
        if not isnan(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"{option} must be a number, not {quoted(value)}.")


def _whole_number(value: Any, option: str, alternative: str = "") -> int:
    number = int(value) if isinstance(value, str) and value.isdecimal() else as_key(value)
    if not isinstance(number, int) or number < 1:
        raise InputError(
            f"{option} must be a whole number above 0{alternative}, not {quoted(value)}."
        )
    return number


def _size_ranges(given: str | Mapping[str, Sequence[float]]) -> tuple[SizeRange, ...]:
    """From names and areas: `tiny=0:256,rest=256:` or `{"tiny": (0, 256)}`."""
    try:
        if isinstance(given, str):
            entries = (entry.split("=") for entry in given.split(","))
            ranges: Mapping[str, Sequence[Any]] = {
                name.strip(): bounds.split(":") for name, bounds in entries
            }
        else:
            ranges = dict(given)
        return tuple(
            SizeRange(
                str(name), float(smallest or 0), inf if largest in ("", None) else float(largest)
            )
            for name, (smallest, largest) in ranges.items()
        )
    except (TypeError, ValueError):
        raise InputError(
            "--size-ranges must give names and areas in square pixels, like "
            f"tiny=0:256,rest=256:inf, not {quoted(given)}."
        ) from None


def _keys(given: Iterable[Any]) -> list[Key]:
    return [str(value) if (key := as_key(value)) is None else key for value in given]


def _chosen_classes(given: str | Iterable[Key], truth: GroundTruth) -> list[int]:
    if isinstance(given, str):
        given = [given] if given in truth.classes.names else map(str.strip, given.split(","))
    wanted = _keys(given)
    found = find_classes(wanted, truth.classes)
    if not wanted or (found < 0).any():
        missing = quoted(wanted[int(found.argmin())]) if wanted else "in the list"
        known = listed(truth.classes.names, 20)
        raise InputError(f"--classes: there is no class {missing}. The classes are {known}.")
    return sorted(set(found.tolist()))


def _chosen_images(
    given: FilePath | Iterable[Key], truth: GroundTruth, predictions: Predictions
) -> Bools:
    chosen = np.zeros(len(truth.images), bool)
    if isinstance(given, str) and given in ("labelled", "predicted"):
        chosen[(truth if given == "labelled" else predictions).image] = True
        return chosen
    wanted = _keys(read_lines(given) if isinstance(given, str | os.PathLike) else given)
    by_id, by_name = find_keys(wanted, truth.images.keys), find_files(wanted, truth.images)
    found = by_id if (by_id >= 0).sum() >= (by_name >= 0).sum() else by_name
    if not wanted:
        raise InputError("--only-images names no image.")
    if (found < 0).any():
        raise InputError(
            f"--only-images names {quoted(wanted[int(found.argmin())])}, which is not one image of "
            "the ground truth."
        )
    chosen[found] = True
    return chosen
