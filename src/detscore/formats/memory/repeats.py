"""Settles which images of a stream count: each id once, in an order that no split can change."""

from itertools import count

import numpy as np

from detscore.formats.memory.batches import Batch
from detscore.formats.memory.image_dicts import ImageRows
from detscore.kernels.hashing import hash_rows
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Key, key_order
from detscore.tables.errors import InputError, counted, quoted
from detscore.tables.masks import Masks
from detscore.tables.ragged import Ragged


def distinct_images(batch: Batch) -> tuple[list[Key], Ints, tuple[str, ...]]:
    """The keys in their order, the index in the batch of each, and notes."""
    # Numbers start past the given ids, so that an image without one is never taken for a repeat.
    numbers = count(max((key for key in batch.keys if isinstance(key, int)), default=-1) + 1)
    keys = [next(numbers) if key is None else key for key in batch.keys]
    order = key_order(keys)
    notes: tuple[str, ...] = ()
    if len(set(keys)) < len(keys):
        order, notes = _one_of_each(batch, keys, order)
    return [keys[at] for at in order.tolist()], order, notes


def _one_of_each(batch: Batch, keys: list[Key], order: Ints) -> tuple[Ints, tuple[str, ...]]:
    labels, outputs = _digests(batch.targets), _digests(batch.outputs)
    kept: dict[Key, int] = {}
    unsteady: dict[Key, None] = {}
    for at in order.tolist():
        other = kept.setdefault(keys[at], at)
        if labels[at] != labels[other] or batch.facts[at] != batch.facts[other]:
            raise InputError(
                f"Image {quoted(keys[at])} was given twice, with different labels. "
                "Each image needs an image_id of its own, over all batches and ranks."
            )
        if outputs[at] != outputs[other]:
            unsteady[keys[at]] = None
        # A sampler pads at the end of a shard. Neither test depends on the order of merging.
        if (batch.arrivals[at], outputs[at]) < (batch.arrivals[other], outputs[other]):
            kept[keys[at]] = at
    chosen = np.array(list(kept.values()), np.int32)
    if not unsteady:
        return chosen, ()
    return chosen, (
        f"{counted(len(unsteady), 'image')} came again with other predictions, and only the "
        f"earliest count. Call reset() between epochs. First: {quoted(next(iter(unsteady)))}.",
    )


def _digests(rows: ImageRows) -> list[int]:
    """A hash of each image's rows, in whatever order they are."""
    hashes = np.zeros(sum(rows.counts), np.uint64)
    for _, column in sorted(rows.columns.items()) if len(hashes) else ():
        if isinstance(column, Masks):
            column.characters.fold_into(hashes)
            column.numbers.fold_into(hashes)
        elif isinstance(column, Ragged):
            column.fold_into(hashes)
        else:
            Ragged.from_rows(column).fold_into(hashes)
    # Mixed once more, or the sums of different rows' hashes could be equal too easily.
    hash_rows(np.ones((len(hashes), 1), np.uint64), hashes)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
    digests: list[int] = np.diff(sums[np.cumsum([0, *rows.counts])]).tolist()
    return digests
