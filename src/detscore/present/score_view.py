"""The view of a result: what was read, the classes, the sizes, the headline and the signature."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

import numpy as np

from detscore.analysis.requirements import Verdict
from detscore.present.layout import Grid, Paragraph, Part, share
from detscore.present.names import TASK_NAMES, headline_names, overlap_name, threshold_name
from detscore.scoring.counting import Counts
from detscore.scoring.scores import Scores, ThresholdScore
from detscore.tables.errors import counted

MOST_THRESHOLDS_SHOWN = 12
MOST_UNLABELLED_ROWS = 3


def score_view(scores: Scores, *, percent: bool = False, also: Sequence[Scores] = ()) -> list[Part]:
    """The headline comes last, where it stays on the screen under a long list of classes."""
    rule = f"Protocol     {scores.protocol.name}, on {TASK_NAMES[scores.task].lower()}"
    return [
        Paragraph([*inputs_paragraph(scores).lines, rule]),
        *_class_parts(scores, percent),
        Paragraph(list(_class_notes(scores, percent))),
        *threshold_grids(scores, scores.by_iou, percent),
        *_size_grids(scores, percent),
        _other_metrics(scores, percent),
        Paragraph([headline(each, percent) for each in (scores, *also)], strong=True),
        Paragraph([scores.signature]),
    ]


def image_count(scores: Scores) -> int:
    chosen = scores.selection.images
    return len(scores.truth.images) if chosen is None else int(chosen.sum())


def labels_line(scores: Scores) -> str:
    source, objects = scores.truth.source, counted(len(scores.truth), "object")
    images = counted(image_count(scores), "image")
    return f"Labels       {source.name} ({source.format}): {objects} in {images}"


def inputs_paragraph(scores: Scores) -> Paragraph:
    census, images = scores.census, counted(image_count(scores), "image")
    return Paragraph(
        [
            labels_line(scores),
            f"Predictions  {census.source.name} ({census.source.format}): "
            f"{counted(census.count, 'prediction')} on {census.images:,} of {images}",
        ]
    )


def headline(scores: Scores, percent: bool) -> str:
    figures = (f"{name} {share(scores.metrics[name], percent)}" for name in headline_names(scores))
    return f"{TASK_NAMES[scores.task]}:  {'   '.join(figures)}"


def _class_parts(scores: Scores, percent: bool) -> Iterator[Part]:
    names = headline_names(scores)

    def row(label: str, counts: Counts, figures: list[float]) -> list[str]:
        whole = (counts.tp + counts.fn, counts.tp, counts.fp, counts.fn)
        shares = (counts.precision, counts.recall, *figures)
        return [label, *(f"{n:,}" for n in whole), *(share(value, percent) for value in shares)]

    classes = zip(scores.per_class.items(), scores.census.by_class, strict=True)
    shown = {label: each for (label, each), count in classes if each.objects or count}
    unlabelled = {label: each.fp for label, each in shown.items() if not each.objects}
    folded = unlabelled if len(unlabelled) > MOST_UNLABELLED_ROWS else {}
    rows = [
        row(label, each, [each.metrics[name[1:]] for name in names])
        for label, each in shown.items()
        if label not in folded
    ]
    if folded:
        counts = Counts(0, sum(folded.values()), 0)
        rows.append(row(f"{len(folded):,} others", counts, [np.nan] * len(names)))
    totals = [row("all", scores.operating_point, [scores.metrics[name] for name in names])]
    if len(rows) > 1:
        weighted = [share(scores.weighted[name], percent) for name in names]
        totals.append(["weighted", *[""] * 6, *weighted])
    header = ["Class", "Objects", "TP", "FP", "FN", "Precision", "Recall", *names]
    yield Grid(header, [] if scores.selection.class_agnostic else rows, totals)
    if folded:
        yield _folded_paragraph(folded)


def _folded_paragraph(false_positives: dict[str, int]) -> Paragraph:
    worst = sorted(false_positives.items(), key=lambda each: -each[1])
    counts = ", ".join(f"{label} {count:,}" for label, count in worst if count) or "none"
    lines = wrap(f"Their false positives: {counts}.", 96, max_lines=4, placeholder=" ...")
    what = f"The {len(worst):,} others are classes with no objects, outside the mean."
    return Paragraph([what, *lines])


def _class_notes(scores: Scores, percent: bool) -> Iterator[str]:
    point = scores.operating_point
    at = f"Counts, precision and recall are at {overlap_name(scores)} {point.iou:g}"
    if np.isnan(point.conf):
        yield f"{at}."
    else:
        f1 = f"{'best ' if scores.conf is None else ''}F1 {share(point.f1, percent)}"
        yield f"{at}, for scores of {point.conf:.3g} or more ({f1})."
        if point.rates:
            yield "Precision and recall are read from each class's curve; 'all' is their mean."
    if excused := len(scores.truth) - int(scores.objects.sum()):
        labels = counted(excused, "label")
        yield f"'Objects' leaves out {labels} that the protocol does not require."


def threshold_grids(
    scores: Scores, by_iou: dict[float, ThresholdScore], percent: bool
) -> Iterator[Grid]:
    if 1 < len(by_iou) <= MOST_THRESHOLDS_SHOWN:
        each = by_iou.values()
        yield Grid(
            [overlap_name(scores), *map(threshold_name, by_iou)],
            [
                ["AP", *(share(at.ap, percent) for at in each)],
                ["TP", *(f"{at.tp:,}" for at in each)],
                ["FP", *(f"{at.fp:,}" for at in each)],
                ["FN", *(f"{at.fn:,}" for at in each)],
            ],
        )


def _size_metrics(scores: Scores) -> dict[str, tuple[str, str]]:
    names = (size.name for size in scores.protocol.size_ranges)
    return {name: (f"{scores.primary}_{name}", f"mAR_{name}") for name in names}


def _size_grids(scores: Scores, percent: bool) -> Iterator[Grid]:
    objects = scores.totals.sum(axis=0)[1:]
    rows = [
        [size, f"{count:,}", *(share(scores.metrics[name], percent) for name in names)]
        for (size, names), count in zip(_size_metrics(scores).items(), objects, strict=False)
    ]
    if rows and not scores.truth.normalised:
        yield Grid(["Size", "Objects", scores.primary, "mAR"], rows)


def _other_metrics(scores: Scores, percent: bool) -> Paragraph:
    shown = {
        *scores.weighted,
        *(name for names in _size_metrics(scores).values() for name in names),
    }
    figures = [
        f"{name} {share(value, percent)}"
        for name, value in scores.metrics.items()
        if name not in shown
    ]
    if scores.protocol.fitness:
        figures.append(f"fitness {share(scores.fitness, percent)}")
    return Paragraph(["   ".join(figures[at : at + 3]) for at in range(0, len(figures), 3)])


def verdicts_paragraph(verdicts: Sequence[Verdict], percent: bool) -> Paragraph:
    lines = [
        f"{'Met' if met else 'NOT MET'}: {requirement.text} (it is {_precisely(value, percent)})"
        for requirement, value, met in verdicts
    ]
    return Paragraph(lines, strong=True)


def _precisely(value: float, percent: bool) -> str:
    """With more places than the table, which could round a miss up to the target."""
    return "undefined" if np.isnan(value) else f"{value:.3%}" if percent else f"{value:.5f}"
