"""Finds the pairs of a prediction and an object that overlap enough, for any geometry."""

import cython
import numpy as np

if not cython.compiled:
    from detscore.kernels.views import (
        INFINITY,
        REGION,
        Bytes,
        FloatRows,
        IntPointer,
        Ints,
        Longs,
        OutFloatRows,
        OutFloats,
        OutIntRows,
        OutInts,
        OutLongs,
        OutWords,
        Size,
        Word,
        WordPointer,
        prefetch,
        trailing_zeros,
    )

BANDS = cython.declare(cython.const[cython.Py_ssize_t], 32)
NEAR_AT_ONCE = cython.declare(cython.const[cython.Py_ssize_t], 1024)


class Overlap:
    """A geometry. Two shapes whose hulls (xywh) lie more than `margin` apart cannot be a pair."""

    def __init__(self, object_hulls: FloatRows, prediction_hulls: FloatRows, margin: float) -> None:
        self.object_hulls = object_hulls
        self.prediction_hulls = prediction_hulls
        self.margin = margin

    def start_image(self, object_count: Size) -> cython.int:
        """Objects are numbered by `slot` within an image, for geometries that keep a cache."""
        return 0

    def shared_hull_area(self, prediction: Size, object_row: Size) -> float:
        area: float = 1
        for axis in range(2):
            found: float = self.prediction_hulls[prediction, axis]
            true: float = self.object_hulls[object_row, axis]
            found_end: float = found + self.prediction_hulls[prediction, axis + 2]
            true_end: float = true + self.object_hulls[object_row, axis + 2]
            area *= max(min(found_end, true_end) - max(found, true), 0)
        return area

    def measure(
        self, prediction: Size, object_row: Size, slot: Size, region: cython.bint, floor: float
    ) -> float:
        """The overlap of two rows. Any value below `floor` may stand for another below it."""
        return 0

    def all_pairs(self, regions: Bytes, table: OutFloatRows) -> None:
        """The overlap of every prediction (rows) with every object (columns)."""
        with cython.nogil:
            count: Size = self.object_hulls.shape[0]
            self.start_image(count)
            for prediction in range(self.prediction_hulls.shape[0]):
                for row in range(count):
                    table[prediction, row] = self.measure(prediction, row, row, regions[row], 0)


@cython.final
@cython.cclass
class Pairing:
    """Pairs the predictions of a range of images with the objects of their class.

    Each image is cut into bands along x and along y. A band has two bit sets: the objects that
    start in or before it, and those that end in or after it. ANDing four of the sets leaves the
    objects that a hull may touch, 64 at a time, however their sizes vary. A fifth set has the
    objects of the class.
    """

    overlap: Overlap
    floor: float
    object_rows: Ints
    object_labels: Ints
    roles: Bytes
    prediction_labels: Ints
    class_blind: cython.bint
    class_sets: OutWords  # [class in this image][word]
    class_set_of: OutInts  # For each class; 0 is the empty set.

    bands: OutWords  # [axis][starts or ends][band][word]
    words: Size
    origins: OutFloats
    scales: OutFloats
    # Against constants, the compiler would clamp with branches.
    first_band: float
    last_band: float

    count: Size
    objects = cython.declare(OutInts, visibility="readonly")
    overlaps = cython.declare(OutFloats, visibility="readonly")

    def __init__(
        self,
        overlap: Overlap,
        floor: float,
        object_rows: Ints,
        object_labels: Ints,
        roles: Bytes,
        prediction_labels: Ints,
        class_count: Size,
        class_blind: cython.bint,
    ) -> None:
        self.overlap = overlap
        self.floor = floor
        self.object_rows = object_rows
        self.object_labels = object_labels
        self.roles = roles
        self.prediction_labels = prediction_labels
        self.class_blind = class_blind
        self.class_set_of = np.zeros(class_count, np.int32)
        self.origins = np.empty(2)
        self.scales = np.empty(2)
        self.first_band, self.last_band = 0, BANDS - 1

    def run(
        self,
        object_starts: Longs,
        starts: Longs,
        rows: Ints,
        places: Ints,
        cap: Size,
        most_pairs: Size,
        pair_starts: OutLongs,
    ) -> int:
        """Fills `pair_starts`, from zeros, with each position's slice of `objects` and `overlaps`.

        Positions count from `starts[0]`, and objects from `object_starts[0]`. Stops at an image
        with more than `most_pairs`, and returns its place in the range; or else returns -1.
        """
        most_objects = int(np.diff(object_starts).max(initial=0))
        most_words = most_objects // 64 + 1
        most_classes = min(most_objects, self.class_set_of.shape[0])
        self.bands = np.empty(4 * BANDS * most_words, np.uint64)
        self.class_sets = np.empty((most_classes + 1) * most_words, np.uint64)
        self.objects = np.empty(2 * rows.shape[0] + 64, np.int32)
        self.overlaps = np.empty(2 * rows.shape[0] + 64)
        self.count = 0
        seekers: OutInts = np.empty(rows.shape[0] + 1, np.int32)
        # For each pair that may overlap, the prediction's position and the object's slot. The last
        # prediction of a batch may add every object, and `_list_near` writes past those.
        near: OutIntRows = np.empty((NEAR_AT_ONCE + most_objects + 2, 2), np.int32)
        overfull: Size = -1
        # Each step lists the work of the next without a branch, which no processor could predict.
        with cython.nogil:
            for image in range(starts.shape[0] - 1):
                first: Size = object_starts[image]
                count: Size = object_starts[image + 1] - first
                if not count or starts[image + 1] == starts[image]:
                    continue
                self._index(first, count)
                seeker_count: Size = 0
                for position in range(starts[image] - starts[0], starts[image + 1] - starts[0]):
                    # In a shuffled file, an image's rows lie all over memory.
                    coming: Size = rows[min(position + 64, rows.shape[0] - 1)]
                    prefetch(cython.address(self.prediction_labels[coming]))
                    prefetch(cython.address(self.overlap.prediction_hulls[coming, 0]))
                    seekers[seeker_count] = position
                    seeker_count += (self._class_set(rows[position]) > 0) & (places[position] < cap)
                last_pair: Size = self.count + most_pairs
                done: Size = 0
                while done < seeker_count and self.count <= last_pair:
                    listed: Size = 0
                    while done < seeker_count and listed < NEAR_AT_ONCE:
                        free: IntPointer = cython.address(near[listed, 0])
                        listed += self._list_near(rows[seekers[done]], seekers[done], free)
                        done += 1
                    self._reserve(listed)
                    for at in range(listed):
                        position = near[at, 0]
                        kept: Size = self._keep(
                            rows[position], first, near[at, 1], object_starts[0]
                        )
                        pair_starts[position + 1] += kept
                for slot in range(first, first + count):
                    self.class_set_of[self._class(self.object_labels[self.object_rows[slot]])] = 0
                if self.count > last_pair:
                    overfull = image
                    break
            for position in range(rows.shape[0]):
                pair_starts[position + 1] += pair_starts[position]
        return overfull

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _class_set(self, prediction: Size) -> Size:
        class_set: Size = self.class_set_of[self._class(self.prediction_labels[prediction])]
        return class_set

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _class(self, label: Size) -> Size:
        return 0 if self.class_blind else label

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _set(self, axis: Size, ends: Size, coordinate: float) -> WordPointer:
        """The bit set of starts (0) or ends (1) in the band that holds the coordinate.

        The band never falls as the coordinate grows, so rounding loses no pair.
        """
        scaled: float = (coordinate - self.origins[axis]) * self.scales[axis]
        scaled = scaled if scaled > self.first_band else self.first_band
        band: Size = cython.cast(Size, scaled if scaled < self.last_band else self.last_band)
        return cython.address(self.bands[((2 * axis + ends) * BANDS + band) * self.words])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _index(self, first: Size, count: Size) -> cython.int:
        """Makes the bit sets of one image's objects."""
        self.overlap.start_image(count)
        words: Size = (count + 63) // 64
        self.words = words
        for word in range(4 * BANDS * words):
            self.bands[word] = 0
        sets: Size = 0
        for slot in range(count):
            label: Size = self._class(self.object_labels[self.object_rows[first + slot]])
            if not self.class_set_of[label]:
                sets += 1
                self.class_set_of[label] = sets
                for word in range(words):
                    self.class_sets[sets * words + word] = 0
            bit: Word = cython.cast(Word, 1) << (slot & 63)
            self.class_sets[self.class_set_of[label] * words + (slot >> 6)] |= bit
        for axis in range(2):
            low: float = INFINITY
            high: float = -INFINITY
            for slot in range(count):
                row: Size = self.object_rows[first + slot]
                start: float = self.overlap.object_hulls[row, axis]
                low = min(low, start)
                high = max(high, start + self.overlap.object_hulls[row, axis + 2])
            self.origins[axis] = low
            # With no floor, shapes that lie apart are pairs too: all go in one band.
            self.scales[axis] = BANDS / (high - low) if self.floor > 0 and high > low else 0
            for slot in range(count):
                row = self.object_rows[first + slot]
                start = self.overlap.object_hulls[row, axis]
                end: float = start + self.overlap.object_hulls[row, axis + 2]
                bit = cython.cast(Word, 1) << (slot & 63)
                self._set(axis, 0, start)[slot >> 6] |= bit
                self._set(axis, 1, end)[slot >> 6] |= bit
            started: WordPointer = cython.address(self.bands[2 * axis * BANDS * words])
            unended: WordPointer = started + BANDS * words
            for word in range(words):
                from_left: Word = 0
                from_right: Word = 0
                for band in range(BANDS):
                    from_left |= started[band * words + word]
                    started[band * words + word] = from_left
                    from_right |= unended[(BANDS - 1 - band) * words + word]
                    unended[(BANDS - 1 - band) * words + word] = from_right
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _list_near(self, prediction: Size, position: Size, near: IntPointer) -> Size:
        """Lists the objects of its class that it may touch, and returns how many there are.

        It may write one more.
        """
        x: float = self.overlap.prediction_hulls[prediction, 0]
        y: float = self.overlap.prediction_hulls[prediction, 1]
        right: float = x + self.overlap.prediction_hulls[prediction, 2]
        bottom: float = y + self.overlap.prediction_hulls[prediction, 3]
        margin: float = self.overlap.margin
        started_x: WordPointer = self._set(0, 0, right + margin)
        unended_x: WordPointer = self._set(0, 1, x - margin)
        started_y: WordPointer = self._set(1, 0, bottom + margin)
        unended_y: WordPointer = self._set(1, 1, y - margin)
        of_class: WordPointer = cython.address(
            self.class_sets[self._class_set(prediction) * self.words]
        )
        top_bit: Word = cython.cast(Word, 1) << 63
        count: Size = 0
        for word in range(self.words):
            bits: Word = started_x[word] & unended_x[word] & started_y[word] & unended_y[word]
            bits &= of_class[word]
            # Two at a time, written either way and kept by counting them. There are seldom more.
            while True:
                for _ in range(2):
                    near[2 * count] = position
                    near[2 * count + 1] = 64 * word + trailing_zeros(bits | top_bit)
                    count += bits != 0
                    bits &= bits - 1
                if not bits:
                    break
        return count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _reserve(self, more: Size) -> cython.int:
        while self.count + more > self.objects.shape[0]:
            with cython.gil:
                self.objects = np.concatenate([self.objects, self.objects])
                self.overlaps = np.concatenate([self.overlaps, self.overlaps])
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _keep(self, prediction: Size, first: Size, slot: Size, first_of_range: Size) -> Size:
        """Measures a pair, and keeps it if it reaches the floor. Returns 1 if so, or else 0."""
        row: Size = self.object_rows[first + slot]
        region: cython.bint = self.roles[row] & REGION
        overlap: float = self.overlap.measure(prediction, row, slot, region, self.floor)
        self.objects[self.count] = first - first_of_range + slot
        self.overlaps[self.count] = overlap
        kept: Size = overlap >= self.floor
        self.count += kept
        return kept
