"""Checks the dict of arrays that a training loop has for each image, and joins them to columns.

A whole batch is joined and checked at once. Images are looked at one by one only where their
arrays differ in kind, or to name the one at fault.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detscore.formats.joining.labels import as_key
from detscore.formats.memory.arrays import CONVERSION_ERRORS, as_array
from detscore.formats.memory.boxes import made_xywh
from detscore.formats.outlines import oriented_columns, rotated_corners
from detscore.kernels.array_parts import joined_field
from detscore.tables.arrays import Bools
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError, counted, listed, quoted
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged, copied_rows

ImageDict = Mapping[str, Any]

TARGET_DEFAULTS = {
    "area": np.nan,
    "iscrowd": 0,
    "difficult": 0,
    "ignore": 0,
    "num_keypoints": np.nan,
}


class ImageRows(NamedTuple):
    """The rows of several images, one image after another."""

    counts: list[int]
    columns: dict[str, Any]
    """Arrays, `Masks` and `Ragged`, under the names that the dicts use. `boxes` is xywh, and NaN
    where there is only a mask or a pose."""


def image_key(given: Any, place: str) -> Key | None:
    if given is None or type(given) is int:
        return given
    # torchvision's data sets wrap the id in a tensor of one element.
    is_wrapped = hasattr(given, "item") and all(side == 1 for side in given.shape)
    if (key := as_key(given.item() if is_wrapped else given)) is None:
        raise InputError(f"{place}: image_id must be an integer or a string, not {quoted(given)}.")
    return key


class DictReader:
    """Reads one side of a batch. `place` names an image by its index, for messages."""

    def __init__(
        self,
        dicts: Sequence[ImageDict],
        place: Callable[[int], str],
        shape: str | None,
        box_format: str,
    ) -> None:
        self.dicts = list(dicts)
        self.place = place
        self.shape = shape
        self.box_format = box_format
        labels = self._required("labels")
        try:
            self.counts = list(map(len, labels))
        except TypeError:
            self.counts = self._each(lambda at: len(labels[at]), "labels must be a list or array")

    def targets(self) -> ImageRows:
        columns = self._geometry()
        self._refuse(
            columns["boxes"][:, 2:] < 0,
            f"has a box of negative size. Is box_format={self.box_format!r} right?",
        )
        for field in TARGET_DEFAULTS.keys() & set().union(*self.dicts):
            columns[field] = self._numbers(field, default=TARGET_DEFAULTS[field])
        return ImageRows(self.counts, columns)

    def outputs(self) -> ImageRows:
        return ImageRows(self.counts, self._geometry() | {"scores": self._numbers("scores")})

    def _geometry(self) -> dict[str, Any]:
        columns: dict[str, Any] = {"labels": self._labels()}
        if self.shape == "corners":
            oriented = oriented_columns(self._corners())
            return columns | {"corners": oriented["corners"], "boxes": oriented["boxes_xywh"]}
        boxes = self._numbers("boxes", (4,), None if self.shape is None else np.nan)
        columns["boxes"] = made_xywh(np.ascontiguousarray(boxes, np.float64), self.box_format)
        if self.shape is not None:
            columns[self.shape] = self._masks() if self.shape == "masks" else self._keypoints()
        return columns

    def _required(self, field: str) -> list[Any]:
        try:
            return list(map(itemgetter(field), self.dicts))
        except KeyError:
            at = next(at for at, each in enumerate(self.dicts) if field not in each)
            raise self._lacking(at, field) from None

    def _lacking(self, at: int, field: str) -> InputError:
        has = listed([name for name in self.dicts[at] if name != field], 10) or "nothing"
        return InputError(f"{self.place(at)} has no {field!r}. It has {has}.")

    def _each(self, convert: Callable[[int], Any], problem: str) -> list[Any]:
        converted = []
        for at in range(len(self.dicts)):
            try:
                converted.append(convert(at))
            except CONVERSION_ERRORS as error:
                reason = str(error).rstrip(".")
                raise InputError(f"{self.place(at)}: {problem} ({reason}).") from None
        return converted

    def _refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            row = int(np.argwhere(faulty)[0, 0])
            at = int(np.searchsorted(np.cumsum(self.counts), row, "right"))
            raise InputError(f"{self.place(at)}: row {row - sum(self.counts[:at])} {problem}")

    def _plain(self, field: str, row_shape: tuple[int, ...]) -> NDArray[Any] | None:
        """The usual case in one step: NumPy arrays with nothing to object to."""
        column: NDArray[Any] | None = joined_field(self.dicts, field, self.counts, row_shape)
        return column

    def _joined(self, parts: list[Any], kinds: str) -> NDArray[Any] | None:
        """None unless all are arrays of these kinds, with a row for each label."""
        joined = _joined_at_once(parts)
        is_sound = joined is not None and joined.dtype.kind in kinds
        return joined if is_sound and list(map(len, parts)) == self.counts else None

    def _column(
        self, field: str, parts: list[Any], row_shape: tuple[int, ...], kinds: str
    ) -> NDArray[Any]:
        """Always a copy, since a loop may write into its arrays again."""
        joined = self._joined(parts, kinds)
        if joined is not None and joined.shape[1:] == row_shape:
            return joined

        def shaped(at: int) -> NDArray[Any]:
            part, shape = as_array(parts[at]), (self.counts[at], *row_shape)
            if not part.size and not shape[0]:
                return np.empty(shape, np.uint8)
            if part.dtype == object:
                part = np.array(part.tolist())
            if part.dtype.kind not in kinds:
                raise ValueError(f"it holds {quoted(part.ravel()[:1].tolist()[0])}")
            if part.squeeze().shape != tuple(side for side in shape if side != 1):
                raise ValueError(f"it has the shape {part.shape}, for {counted(shape[0], 'label')}")
            return part.reshape(shape)

        amount = f"{row_shape[0]} numbers" if row_shape else "one number"
        return np.concatenate(self._each(shaped, f"{field} must have {amount} for each label"))

    def _numbers(
        self, field: str, row_shape: tuple[int, ...] = (), default: float | None = None
    ) -> NDArray[Any]:
        if (column := self._plain(field, row_shape)) is not None:
            return column
        if default is None:
            parts = given = self._required(field)
        else:
            given = [each.get(field) for each in self.dicts]
            parts = [
                np.full((count, *row_shape), default) if part is None else part
                for part, count in zip(given, self.counts, strict=True)
            ]
        column = self._column(field, parts, row_shape, "biuf")
        if column.dtype.kind == "f" and not (finite := np.isfinite(column)).all():
            stated = np.repeat([part is not None for part in given], self.counts)
            self._refuse(
                ~finite.reshape(len(column), -1).all(axis=1) & stated,
                f"has NaN or an infinite number in its {field}.",
            )
        return column

    def _labels(self) -> NDArray[Any]:
        labels = self._plain("labels", ())
        if labels is None or labels.dtype == bool:
            labels = self._column("labels", self._required("labels"), (), "iufU")
        if labels.dtype.kind == "f":
            whole = (np.abs(labels, dtype=np.float64) < 2**53) & (labels == np.rint(labels))
            self._refuse(~whole, "has a label that is neither an integer nor a name.")
        return labels if labels.dtype.kind == "U" else labels.astype(np.int64, copy=False)

    def _shapes(self, field: str) -> list[Any]:
        """An image with no rows need not have the field."""
        given = [each.get(field) for each in self.dicts]
        for at, count in enumerate(self.counts):
            if count and given[at] is None:
                raise self._lacking(at, field)
        return [() if each is None else each for each in given]

    def _masks(self) -> Masks:
        from detscore.formats.memory.mask_values import encode_bitmap, masks_from_values

        given = self._shapes("masks")

        def listed_masks(at: int) -> list[Any]:
            masks = given[at]
            if len(masks) != self.counts[at]:
                raise ValueError(f"{len(masks)} for {counted(self.counts[at], 'label')}")
            if hasattr(masks, "detach"):
                # Cut where they lie: a quarter as many bytes then leave the device.
                masks = as_array(masks > 0.5 if masks.is_floating_point() else masks)
            # Bitmaps are encoded at once, so that only one image's are ever copied.
            is_stack = isinstance(masks, np.ndarray) and masks.ndim > 2
            return list(map(encode_bitmap, masks)) if is_stack else list(masks)

        problem = "masks must be an (H, W) array, run lengths or polygons for each label"
        values = self._each(listed_masks, problem)
        try:
            return masks_from_values(list(chain.from_iterable(values)))
        except CONVERSION_ERRORS:
            self._each(lambda at: masks_from_values(values[at]), problem)
            raise

    def _keypoints(self) -> Ragged:
        given = self._shapes("keypoints")
        joined = self._joined(given, "iuf")
        if joined is not None and joined.size:
            with suppress(ValueError):
                return copied_rows(_with_flags(joined, len(joined)))

        def with_flags(at: int) -> NDArray[Any]:
            return _with_flags(as_array(given[at], np.float64), self.counts[at])

        rows = self._each(with_flags, "keypoints must have the shape (N, K, 3) or (N, K, 2)")
        lengths = np.repeat([each.shape[1] for each in rows], self.counts)
        return Ragged.from_lengths(np.concatenate(rows, axis=None), lengths)

    def _corners(self) -> NDArray[Any]:
        def as_corners(at: int) -> NDArray[Any]:
            each, count = self.dicts[at], self.counts[at]
            given = as_array(each.get("corners", each.get("boxes", ())), np.float64)
            if given.shape == (count, 5):
                return rotated_corners(given)
            if given.shape not in ((count, 8), (count, 4, 2)) and (count or given.size):
                raise ValueError(f"{given.shape} for {counted(count, 'label')}")
            return given.reshape(count, 4, 2)

        problem = "oriented boxes must be (N, 4, 2) corners, or (N, 5) cx, cy, w, h and radians"
        corners = np.concatenate(self._each(as_corners, problem))
        self._refuse(~np.isfinite(corners), "has NaN or an infinite number in its corners.")
        return corners


def _with_flags(points: NDArray[Any], count: int) -> NDArray[Any]:
    """A row of x, y and a flag for each point, for each of `count` poses."""
    if not points.size and not count:
        return np.empty((0, 0))
    if points.ndim == 3 and points.shape[2] == 2:
        points = np.pad(points, [(0, 0), (0, 0), (0, 1)], constant_values=2)
    is_flat = points.ndim == 2 and points.shape[1] % 3 == 0
    if not (is_flat or points.shape[2:] == (3,)) or len(points) != count:
        raise ValueError(f"{points.shape} for {counted(count, 'label')}")
    return points.reshape(count, -1)


def _joined_at_once(parts: list[Any]) -> NDArray[Any] | None:
    """None unless all are arrays, or tensors of one type, with rows of one shape."""
    types = set(map(type, parts))
    torch = sys.modules.get("torch")
    try:
        if types == {np.ndarray}:
            return np.concatenate(parts)
        # One copy from the device for the batch, in place of one for each image.
        if torch and all(issubclass(each, torch.Tensor) for each in types):
            is_uniform = len({part.dtype for part in parts}) == 1
            return as_array(torch.cat(parts)) if is_uniform else None
    except (ValueError, TypeError, RuntimeError):
        pass
    return None
