"""Joins one field of a batch's dicts into a column of numbers, or names the image at fault.

A whole batch is joined and checked at once. Images are looked at one by one only where their
arrays differ in kind, or something is wrong.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detscore.formats.memory.arrays import CONVERSION_ERRORS, as_array
from detscore.kernels.array_parts import joined_field
from detscore.tables.arrays import Bools
from detscore.tables.errors import InputError, counted, listed, quoted

ImageDict = Mapping[str, Any]


class DictFields:
    """An image has as many rows as `labels`. `place` names an image by its index, for messages."""

    def __init__(self, dicts: Sequence[ImageDict], place: Callable[[int], str]) -> None:
        self.dicts = list(dicts)
        self.place = place
        labels = self._required("labels")
        try:
            self.counts = list(map(len, labels))
        except TypeError:
            self.counts = self.per_image(
                lambda at: len(labels[at]), "labels must be a list or array"
            )

    def _required(self, field: str) -> list[Any]:
        try:
            return list(map(itemgetter(field), self.dicts))
        except KeyError:
            at = next(at for at, each in enumerate(self.dicts) if field not in each)
            raise self.lacking(at, field) from None

    def lacking(self, at: int, field: str) -> InputError:
        has = listed([name for name in self.dicts[at] if name != field], 10) or "nothing"
        return InputError(f"{self.place(at)} has no {field!r}. It has {has}.")

    def per_image(self, convert: Callable[[int], Any], problem: str) -> list[Any]:
        """`convert` of each image's index. The first image that it fails on is named."""
        converted = []
        for at in range(len(self.dicts)):
            try:
                converted.append(convert(at))
            except CONVERSION_ERRORS as error:
                reason = str(error).rstrip(".")
                raise InputError(f"{self.place(at)}: {problem} ({reason}).") from None
        return converted

    def refuse(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            row = int(np.argwhere(faulty)[0, 0])
            at = int(np.searchsorted(np.cumsum(self.counts), row, "right"))
            raise InputError(f"{self.place(at)}: row {row - sum(self.counts[:at])} {problem}")

    def _plain(self, field: str, row_shape: tuple[int, ...]) -> NDArray[Any] | None:
        """The usual case in one step: NumPy arrays with nothing to object to."""
        column: NDArray[Any] | None = joined_field(self.dicts, field, self.counts, row_shape)
        return column

    def joined(self, parts: list[Any], kinds: str) -> NDArray[Any] | None:
        """None unless all are arrays of these kinds, with a row for each label."""
        joined = _joined_at_once(parts)
        is_sound = joined is not None and joined.dtype.kind in kinds
        return joined if is_sound and list(map(len, parts)) == self.counts else None

    def _column(
        self, field: str, parts: list[Any], row_shape: tuple[int, ...], kinds: str
    ) -> NDArray[Any]:
        """Always a copy, since a loop may write into its arrays again."""
        joined = self.joined(parts, kinds)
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
        return np.concatenate(self.per_image(shaped, f"{field} must have {amount} for each label"))

    def numbers(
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
            self.refuse(
                ~finite.reshape(len(column), -1).all(axis=1) & stated,
                f"has NaN or an infinite number in its {field}.",
            )
        return column

    def labels(self) -> NDArray[Any]:
        labels = self._plain("labels", ())
        if labels is None or labels.dtype == bool:
            labels = self._column("labels", self._required("labels"), (), "iufU")
        if labels.dtype.kind == "f":
            whole = (np.abs(labels, dtype=np.float64) < 2**53) & (labels == np.rint(labels))
            self.refuse(~whole, "has a label that is neither an integer nor a name.")
        return labels if labels.dtype.kind == "U" else labels.astype(np.int64, copy=False)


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
