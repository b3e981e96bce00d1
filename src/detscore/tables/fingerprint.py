"""Hashes of rows, and of ground truth as a whole."""

from collections.abc import Iterable

import numpy as np

from detscore.kernels.hashing import hash_rows
from detscore.tables.arrays import Bools, Floats, Ints, Longs, Words
from detscore.tables.detections import GroundTruth, Table
from detscore.tables.ragged import Ragged


def row_hashes(table: Table, seeds: Words) -> Words:
    """Folds each row's box and other shapes into its seed."""
    hashes = np.zeros(len(table), np.uint64)
    hash_rows(seeds.reshape(-1, 1), hashes)
    hash_rows(table.boxes_xywh.view(np.uint64), hashes)
    if table.masks:
        table.masks.characters.fold_into(hashes)
        table.masks.numbers.fold_into(hashes)
    if table.keypoints:
        table.keypoints.fold_into(hashes)
    if table.corners is not None:
        hash_rows(table.corners.reshape(-1, 8).view(np.uint64), hashes)
    return hashes


def maybe_shared(hashes: Words | Ints) -> Longs:
    """The rows whose hash another row has too, among a few others."""
    ordered = np.sort(hashes)
    if not len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        return np.empty(0, np.int64)
    endings = np.zeros(1 << 16, bool)
    endings[twice.astype(np.uint16)] = True
    return np.flatnonzero(endings.take(hashes.astype(np.uint16)))


def repeated(hashes: Words) -> Bools:
    """True for each hash that equals an earlier one."""
    repeats = np.zeros(len(hashes), bool)
    # Most rows are ruled out first, which spares a slow stable sort of them all.
    if len(suspects := maybe_shared(hashes)):
        repeats[suspects] = True
        repeats[suspects[np.unique(hashes[suspects], return_index=True)[1]]] = False
    return repeats


def short_hash(*hashes: Words) -> str:
    """Ten hex digits that do not depend on the order within any of the arrays."""
    from hashlib import blake2b

    digest = blake2b(digest_size=5)
    for part in hashes:
        digest.update(len(part).to_bytes(8, "little") + np.sort(part).tobytes())
    return digest.hexdigest()


def text_hashes(values: Iterable[object]) -> Words:
    spelled = [ascii(value).encode() for value in values]
    lengths = np.fromiter(map(len, spelled), np.int64, len(spelled))
    hashes = np.zeros(len(spelled), np.uint64)
    Ragged.from_lengths(np.frombuffer(b"".join(spelled), np.uint8), lengths).fold_into(hashes)
    return hashes


def truth_hash(truth: GroundTruth, image_facts: Iterable[object] = ()) -> str:
    """Changes with anything in the labels that can move a score, and not with their order."""
    images, classes = text_hashes(truth.images.keys), text_hashes(truth.classes.names)
    if truth.masks:
        hash_rows(_bits(truth.images.sizes), images)

    def placed(image: Ints, label: Ints) -> Words:
        hashes = images[image]
        hash_rows(classes[label].reshape(-1, 1), hashes)
        return hashes

    objects = row_hashes(truth, placed(truth.image, truth.label))
    facts = [truth.area, truth.crowd, truth.difficult, truth.marked_ignore]
    if truth.keypoints and truth.keypoint_count is not None:
        facts.append(truth.keypoint_count)
    hash_rows(_bits(np.column_stack(facts)), objects)
    statements = [placed(*each) for each in (truth.verified, truth.incomplete) if each]
    return short_hash(images, objects, text_hashes(image_facts), *statements)


def _bits(values: Floats) -> Words:
    """The numbers as words to hash. NaN has many bit patterns, so -1 stands for them all."""
    return np.ascontiguousarray(np.nan_to_num(values, nan=-1.0)).view(np.uint64)
