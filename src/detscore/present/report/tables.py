"""The page's tables that lead to examples: classes, confusion and suspect labels."""

from typing import Any

import numpy as np

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.score_steps import ScoreSteps
from detscore.analysis.statistics.intervals import Intervals
from detscore.present.plots.mistakes import pooled_matrix
from detscore.present.report.cards import SUSPECT_NAMES, image_name
from detscore.present.report.gallery import Gallery
from detscore.present.report.privacy import last_part
from detscore.present.report.slider import changes, rate_cells, score_text
from detscore.present.suspect_lists import box_text
from detscore.tables.arrays import Longs
from detscore.tables.errors import counted


def class_rows(
    answers: Answers, intervals: Intervals, steps: ScoreSteps, gallery: Gallery, percent: bool
) -> list[dict[str, Any]]:
    """Of the classes that have objects or predictions."""
    result, rows = answers.result, []
    for label, (name, own) in enumerate(result.per_class.items()):
        if own.objects or result.census.by_class[label]:
            has_mistakes = gallery.has_examples(f"any/{label}")
            only_hits = not has_mistakes and gallery.has_examples(f"tp/{label}")
            rows.append(
                {
                    "label": label,
                    "name": name,
                    "own": own,
                    "interval": intervals.per_class.get(name, {}).get(result.primary[1:]),
                    "cells": rate_cells(own, percent),
                    "changes": changes(rate_cells(at, percent) for at in steps.of_class(label)),
                    "group": f"{'tp' if only_hits else 'any'}/{label}",
                }
            )
    return rows


class Matrix:
    """The confusion matrix. `places` is each class's row and column, and the background's."""

    def __init__(self, answers: Answers) -> None:
        self.names, self.pooled, self._counts = pooled_matrix(answers.confusion)
        own = {name: at for at, name in enumerate(self.names)}
        places = [own.get(name, len(own)) for name in answers.confusion.classes]
        self.places: Longs = np.array([*places, len(self._counts) - 1])
        labels = [*self.names, *[f"({counted(self.pooled, 'other')})"] * bool(self.pooled)]
        self.row_names, self.column_names = [*labels, "(background)"], [*labels, "(missed)"]

    def cells(self, row: int) -> list[dict[str, Any]]:
        counts = self._counts[row].tolist()
        return [
            {
                "count": count,
                # The root keeps a small share of mistakes from fading away.
                "shade": round(100 * (count / max(sum(counts), 1)) ** 0.5),
                "kind": "wrong" if row != column else "right" if row < len(self.names) else "mixed",
                "group": f"cell/{row}/{column}",
                "title": f"{self.row_names[row]} \N{RIGHTWARDS ARROW} {self.column_names[column]}",
            }
            for column, count in enumerate(counts)
        ]


def suspect_rows(answers: Answers, gallery: Gallery) -> list[dict[str, Any]]:
    truth, cases = answers.result.truth, gallery.kinds["suspect"]
    rows = []
    for rank in gallery.listed_suspects:
        each, image = answers.suspect_labels[rank], int(cases.image[rank])
        rows.append(
            {
                "kind": SUSPECT_NAMES[each.kind],
                "image": image_name(truth.images, image),
                "card": image if image in gallery.cards else None,
                "group": f"{each.kind}/{cases.label[rank]}",
                "class_name": each.class_name,
                "suggested": each.suggested_class if each.kind == "wrong_class" else None,
                "record": "-" if each.source is None else last_part(each.source),
                "box": box_text(answers.suspect_labels, each),
                "score": score_text(each.score),
            }
        )
    return rows
