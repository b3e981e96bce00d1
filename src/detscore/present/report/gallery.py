"""The sample of images that the page holds, and which of them each filter leads to."""

import json
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.examples import (
    Cases,
    cases_by_cell,
    cases_by_kind,
    images_to_show,
)
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.present.report.cards import Card, make_card
from detscore.present.suspect_lists import strongest_of_each_kind
from detscore.tables.arrays import Longs

WORST_IMAGES = 24
MOST_IMAGES = 400
MOST_BYTES = 6_000_000
# Later thumbnails are smaller, so that more filters have an example.
LARGE_SIDE, SMALL_SIDE, BYTES_OF_LARGE = 560, 320, 2_500_000
SUSPECTS_OF_A_KIND = 5


class Gallery:
    """A group is known as "KIND/all", "KIND/LABEL" or "cell/ROW/COLUMN"."""

    def __init__(
        self, answers: Answers, steps: ScoreSteps, places: Longs, paths: Sequence[str | None]
    ) -> None:
        self.kinds = cases_by_kind(answers)
        self.groups = _groups(self.kinds, cases_by_cell(answers, places))
        self._images = {key: cases.images for key, cases in self.groups.items()}
        self.listed_suspects = strongest_of_each_kind(answers.suspect_labels, SUSPECTS_OF_A_KIND)
        first = [
            *self.kinds["any"].images[:WORST_IMAGES].tolist(),
            *self.kinds["suspect"].image[self.listed_suspects].tolist(),
        ]
        self.cards: dict[int, Card] = {}
        self.is_sample = False
        size = 0
        for image in images_to_show(self._images.values(), first, len(paths)):
            if size > MOST_BYTES or len(self.cards) == MOST_IMAGES:
                self.is_sample = True
                break
            side = LARGE_SIDE if size < BYTES_OF_LARGE else SMALL_SIDE
            self.cards[image] = make_card(answers, steps, image, paths[image], side)
            size += len(json.dumps(self.cards[image].data))
        self._is_shown = np.zeros(len(paths), bool)
        self._is_shown[list(self.cards)] = True

    def has_examples(self, key: str) -> bool:
        return key in self._images and bool(self._is_shown[self._images[key]].any())

    @property
    def pictures(self) -> int:
        return sum(bool(card.data["picture"]) for card in self.cards.values())

    def data(self) -> dict[str, Any]:
        return {
            "cards": {str(image): card.data for image, card in self.cards.items()},
            "groups": {key: self._group(key) for key in self.groups},
        }

    def _group(self, key: str) -> list[Any]:
        """Its cases, their images, those in the page, and each of these with its marks."""
        cases, images = self.groups[key], self._images[key]
        marks: dict[int, list[int]] = {at: [] for at in images[self._is_shown[images]].tolist()}
        shown = cases.chosen(np.flatnonzero(self._is_shown[cases.image]))
        for image, true, found in np.transpose([shown.image, shown.object, shown.prediction]):
            card = self.cards[image]
            places = card.objects.get(true), card.predictions.get(found)
            marks[image] += [at for at in places if at is not None and at not in marks[image]]
        counts = len(cases.image), len(images), len(marks)
        return [*(f"{count:,}" for count in counts), list(marks.items())]


def _groups(kinds: dict[str, Cases], cells: dict[tuple[int, int], Cases]) -> dict[str, Cases]:
    """In the order in which they claim an image."""
    by_class = {
        kind: {f"{kind}/{label}": own for label, own in cases.split(cases.label)}
        for kind, cases in kinds.items()
    }
    by_cell = {f"cell/{row}/{column}": cases for (row, column), cases in cells.items()}
    groups = {f"{kind}/all": cases for kind, cases in kinds.items() if len(cases.image)}
    # Classes and cells take turns, since either may be many enough to use up the room.
    in_turns = zip_longest(_largest_first(by_class.pop("any")), _largest_first(by_cell))
    groups.update(filter(None, chain(*in_turns, *map(_largest_first, by_class.values()))))
    return groups


def _largest_first(groups: dict[str, Cases]) -> list[tuple[str, Cases]]:
    return sorted(groups.items(), key=lambda each: -len(each[1].image))
