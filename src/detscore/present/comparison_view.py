"""The view of a comparison: the models, each one's classes and objects, and the conclusions."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from detscore.analysis.statistics.comparison import Difference, PairedScores
from detscore.present.interval_view import with_interval
from detscore.present.layout import Grid, Paragraph, Part, fine_share, share, signed
from detscore.present.names import TASK_NAMES, headline_names
from detscore.tables.detections import GroundTruth
from detscore.tables.errors import counted

TEST_COLUMNS = ("Difference", "95% interval", "p", "Verdict")
MOST_CLASSES_SHOWN = 20
TOO_FEW = "too few"


def comparison_view(paired: PairedScores, *, percent: bool = False) -> list[Part]:
    """The conclusions come last, where they stay on the screen."""
    parts: list[Part] = [_model_grid(paired, percent)]
    for model in paired.challengers:
        parts += [
            Paragraph([f"{_task(paired)}: {model} against {paired.baseline}"], strong=True),
            _metric_grid(paired, model, percent),
            *_class_parts(paired, model, percent),
            _objects_paragraph(paired, model),
        ]
    resamples, seed = paired.resampling
    method = f"Intervals and p-values: {resamples:,} paired resamples of the images (seed {seed})."
    return [*parts, conclusions(paired, percent), Paragraph([method, paired.signature])]


def conclusions(paired: PairedScores, percent: bool) -> Paragraph:
    words = {
        "better": "is better than",
        "worse": "is worse than",
        "noise": "is within noise of",
        TOO_FEW: "has too few images to be tested against",
    }
    return Paragraph(
        [
            f"{_task(paired)}: {each.model} {words.get(_verdict(each), 'cannot be set against')} "
            f"{each.baseline}: {each.metric} {signed(each.difference, percent)} "
            f"{_span(each, percent)}"
            for each in paired.headlines
        ],
        strong=True,
    )


def gate_paragraph(paired: PairedScores, margin: float, percent: bool) -> Paragraph:
    beyond = f"both noise and {fine_share(margin, percent)}" if margin else "noise"
    lines = [
        f"FAILED: the drop of {each.model} in {each.metric} exceeds {beyond}."
        for each in paired.worse(margin)
    ]
    passed = f"Passed: no drop in {paired.primary} exceeds {beyond}."
    if not paired.headlines[0].testable:
        passed = "Passed untested: too few images hold objects to tell any drop from noise."
    return Paragraph(lines or [passed], strong=True)


def _task(paired: PairedScores) -> str:
    return TASK_NAMES[paired.models[paired.baseline].task]


def _model_grid(paired: PairedScores, percent: bool) -> Grid:
    names = headline_names(paired.models[paired.baseline])
    rows = [
        [
            model,
            f"{len(scores.predictions):,}",
            f"{scores.census.images:,}",
            *(share(scores.metrics[name], percent) for name in names[:-1]),
            with_interval(
                scores.metrics[paired.primary], paired.intervals[model][paired.primary], percent
            ),
        ]
        for model, scores in paired.models.items()
    ]
    header = ["Model", "Predictions", "On images", *names[:-1], f"{paired.primary} [95% interval]"]
    return Grid(header, rows)


def _metric_grid(paired: PairedScores, model: str, percent: bool) -> Grid:
    pair = paired.models[paired.baseline], paired.models[model]
    rows = [
        _row(each.metric, [scores.metrics[each.metric] for scores in pair], each, percent)
        for each in paired.differences
        if each.model == model and not isnan(each.difference)
    ]
    return Grid(["Metric", "Baseline", "Model", *TEST_COLUMNS], rows)


def _class_parts(paired: PairedScores, model: str, percent: bool) -> Iterator[Part]:
    tested = [each for each in paired.per_class if each.model == model]
    if len(tested) < 2:
        return
    surest = sorted(tested, key=lambda each: each.uncorrected_p_value)
    shown = surest[: max(MOST_CLASSES_SHOWN, sum(each.significant for each in tested))]
    pair = paired.models[paired.baseline], paired.models[model]
    gained, lost = map(_counts_by_class, paired.objects[model])
    rows = []
    for each in sorted(shown, key=lambda each: each.difference):
        name = each.class_name
        figures = [scores.per_class[name].metrics[each.metric] for scores in pair]
        rows.append([*_row(name, figures, each, percent), f"{gained[name]:,}", f"{lost[name]:,}"])
    yield Grid([tested[0].metric, "Baseline", "Model", *TEST_COLUMNS, "Gained", "Lost"], rows)
    note = f"Each p is corrected for testing {len(tested):,} classes; the intervals are not."
    rest = f"These are the {len(shown):,} clearest differences. --json has them all."
    yield Paragraph([note, rest] if len(shown) < len(tested) else [note])


def _objects_paragraph(paired: PairedScores, model: str) -> Paragraph:
    gained, lost = paired.objects[model]
    before, after = (paired.models[name].operating_point for name in (paired.baseline, model))
    old, new = (
        "no predictions" if isnan(point.conf) else f"scores from {point.conf:.3g}"
        for point in (before, after)
    )
    return Paragraph(
        [
            f"{counted(len(gained), 'object')} gained and {len(lost):,} lost; false positives go "
            f"from {before.fp:,} to {after.fp:,}.",
            f"That is at an overlap of {before.iou:g}, for {old} ({paired.baseline}) "
            f"and {new} ({model}).",
        ]
    )


def _counts_by_class(objects: GroundTruth) -> dict[str, int]:
    counts = np.bincount(objects.label, minlength=len(objects.classes))
    return dict(zip(objects.classes.names, counts.tolist(), strict=True))


def _row(label: str, figures: list[float], tested: Difference, percent: bool) -> list[str]:
    return [
        label,
        *(share(figure, percent) for figure in figures),
        signed(tested.difference, percent),
        _span(tested, percent),
        "<0.001" if tested.p_value < 0.001 else share(tested.p_value),
        _verdict(tested),
    ]


def _span(tested: Difference, percent: bool) -> str:
    return f"[{', '.join(signed(end, percent) for end in tested.interval)}]"


def _verdict(tested: Difference) -> str:
    if isnan(tested.p_value):
        return "-"
    if not tested.testable:
        return TOO_FEW
    return "noise" if not tested.significant else "worse" if tested.difference < 0 else "better"
