"""What one call to `Evaluator.update` adds, and many such batches as one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from detscore.formats.coco.schema import FEDERATED_FIELDS
from detscore.formats.joining.labels import as_key
from detscore.formats.memory.arrays import as_array
from detscore.formats.memory.dict_fields import ImageDict
from detscore.formats.memory.image_dicts import TARGET_DEFAULTS, DictReader, ImageRows
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Key
from detscore.tables.columns import whole_column
from detscore.tables.errors import InputError, counted, quoted
from detscore.tables.ragged import Ragged
from detscore.workers import ONE_THREAD, Workers

IMAGE_FACTS: dict[str, Callable[[Any], Any]] = {
    "file_name": str,
    "width": float,
    "height": float,
    "crowdIndex": float,
    **dict.fromkeys(FEDERATED_FIELDS, lambda given: as_array(given).reshape(len(given)).tolist()),
}
NO_ROWS: ImageDict = {"boxes": [], "labels": [], "scores": []}


class Batch(NamedTuple):
    """Never changed, so evaluators may share it."""

    keys: list[Key | None]
    arrivals: Sequence[int]
    """How many images the evaluator that took each image had taken before it."""
    facts: list[dict[str, Any]]
    """The `IMAGE_FACTS` that each target has."""
    targets: ImageRows
    outputs: ImageRows


def read_batch(
    targets: Any, outputs: Any, shape: str | None, box_format: str, arrived: int
) -> Batch | None:
    """None if there are no images."""
    targets, outputs = listed_dicts(targets, "targets"), listed_dicts(outputs, "outputs")
    if len(targets) != len(outputs):
        raise InputError(
            f"There are targets for {counted(len(targets), 'image')}, but outputs for "
            f"{len(outputs)}. Give one dict of each for every image, even if it is empty."
        )
    if not targets:
        return None
    if "scores" in targets[0] and "scores" not in outputs[0]:
        raise InputError("The targets have scores and the outputs have none. Give targets first.")
    keys = _keys(targets, outputs)
    targets, outputs = ([each or NO_ROWS for each in side] for side in (targets, outputs))

    def place(side: str) -> Callable[[int], str]:
        return lambda at: (
            f"{side}[{at}]" + ("" if keys[at] is None else f" (image {quoted(keys[at])})")
        )

    has_facts = not IMAGE_FACTS.keys().isdisjoint(set().union(*targets))
    return Batch(
        keys,
        range(arrived, arrived + len(keys)),
        _facts(targets, place("targets")) if has_facts else [{}] * len(keys),
        DictReader(targets, place("targets"), shape, box_format).targets(),
        DictReader(outputs, place("outputs"), shape, box_format).outputs(),
    )


def empty_batch(shape: str | None) -> Batch:
    """No images, but every column."""
    blank = DictReader([NO_ROWS], str, shape, "xywh")
    return Batch(
        [], [], [], blank.targets()._replace(counts=[]), blank.outputs()._replace(counts=[])
    )


def listed_dicts(given: Any, side: str) -> list[ImageDict]:
    is_list = type(given) is list or (
        isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    )
    dicts = list(given) if is_list else [given]
    for kind in set(map(type, dicts)) - {dict}:
        if not issubclass(kind, Mapping):
            raise InputError(
                f"{side} must be a list with a dict for each image, not a {kind.__name__}."
            )
    return dicts


def _keys(targets: list[ImageDict], outputs: list[ImageDict]) -> list[Key | None]:
    keys = [each.get("image_id") for each in targets]
    if not set(map(type, keys)) <= {int, type(None)}:
        keys = [_image_key(key, f"targets[{at}]") for at, key in enumerate(keys)]
    for at, output in enumerate(outputs):
        if output.get("image_id", keys[at]) is not keys[at]:
            key = _image_key(output["image_id"], f"outputs[{at}]")
            if keys[at] is None:
                keys[at] = key
            elif key not in (None, keys[at]):
                raise InputError(
                    f"targets[{at}] is of image {quoted(keys[at])}, but outputs[{at}] is of image "
                    f"{quoted(key)}. Both lists must be in one order."
                )
    return keys


def _image_key(given: Any, place: str) -> Key | None:
    if given is None or type(given) is int:
        return given
    # torchvision's data sets wrap the id in a tensor of one element.
    is_wrapped = hasattr(given, "item") and all(side == 1 for side in given.shape)
    if (key := as_key(given.item() if is_wrapped else given)) is None:
        raise InputError(f"{place}: image_id must be an integer or a string, not {quoted(given)}.")
    return key


def _facts(targets: list[ImageDict], place: Callable[[int], str]) -> list[dict[str, Any]]:
    facts: list[dict[str, Any]] = [{} for _ in targets]
    for at, target in enumerate(targets):
        for name, convert in IMAGE_FACTS.items():
            try:
                if (value := target.get(name)) is not None:
                    facts[at][name] = convert(value)
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"{place(at)}: {name} cannot be {quoted(value)}.") from None
    return facts


def joined_batches(batches: Sequence[Batch], workers: Workers) -> Batch:
    return Batch(
        list(chain.from_iterable(batch.keys for batch in batches)),
        list(chain.from_iterable(batch.arrivals for batch in batches)),
        list(chain.from_iterable(batch.facts for batch in batches)),
        joined_rows([batch.targets for batch in batches], workers),
        joined_rows([batch.outputs for batch in batches], workers),
    )


def joined_rows(parts: Sequence[ImageRows], workers: Workers = ONE_THREAD) -> ImageRows:
    # Without rows, a column has whatever type its library gives to nothing.
    filled = [part for part in parts if any(part.counts)] or parts[:1]
    columns: dict[str, Any] = {}
    for name in set().union(*(part.columns for part in filled)):
        pieces = [
            own[name] if name in own else np.full(sum(counts), TARGET_DEFAULTS[name])
            for counts, own in filled
        ]
        columns[name] = whole_column(pieces, workers)
    return ImageRows(list(chain.from_iterable(part.counts for part in parts)), columns)


def chosen_images(rows: ImageRows, images: Ints) -> ImageRows:
    if np.array_equal(images, np.arange(len(rows.counts))):
        return rows
    counts = np.array(rows.counts, np.int64)

    def chosen(column: Any) -> Any:
        if not isinstance(column, np.ndarray):
            return column[chosen(np.arange(len(column)))]
        # An image's rows adjoin, so they are copied as one slice, without an index for each.
        row_size = column[:1].size
        values = Ragged.from_lengths(column.reshape(-1), counts * row_size)[images].packed()
        return values.reshape(-1, *column.shape[1:])

    columns = {name: chosen(column) for name, column in rows.columns.items()}
    return ImageRows(counts[images].tolist(), columns)
