"""The view of a diagnosis. Long lists are cut to their heads; the JSON has them whole."""

from collections.abc import Iterator, Sequence
from math import floor, isnan, log10
from textwrap import wrap

from detscore.analysis.diagnosis.answers import Answers
from detscore.analysis.diagnosis.findings import Finding
from detscore.formats.joining.file_names import base_name
from detscore.present.layout import Grid, Paragraph, Part, share
from detscore.present.names import ERROR_NAMES, headline_names, overlap_name
from detscore.present.score_view import headline, inputs_paragraph, threshold_grids
from detscore.present.suspect_lists import box_text, strongest_of_each_kind
from detscore.scoring.counting import OperatingPoint
from detscore.tables.catalogs import Key
from detscore.tables.errors import counted

WIDTH = 96
MOST_ROWS = 5
SUSPECTS_OF_A_KIND = 3
MOST_CLASSES_IN_MATRIX = 8


def diagnosis_view(
    answers: Answers, findings: Sequence[Finding], *, percent: bool = False
) -> list[Part]:
    """The findings come last, where they stay on the screen."""
    result = answers.result
    sections = _curve, _errors, _confusion, _classes, slices_view, thresholds_view, _labels
    has_both = result.objects.any() and len(result.predictions)
    return [
        inputs_paragraph(result),
        *(part for section in sections if has_both for part in section(answers, percent)),
        Paragraph([headline(result, percent)], strong=True),
        *findings_view(findings),
    ]


def findings_view(findings: Sequence[Finding]) -> Iterator[Part]:
    if not findings:
        yield Paragraph(["No findings: nothing stands out in the model or the labels."])
    for rank, finding in enumerate(findings, 1):
        indent = " " * len(f"{rank}. ")
        yield Paragraph(
            [
                *wrap(f"{rank}. {finding.message}", WIDTH, subsequent_indent=indent),
                *wrap(
                    f"{indent}Next: {finding.next_step}",
                    WIDTH,
                    subsequent_indent=indent,
                    break_on_hyphens=False,
                ),
            ]
        )


def _title(text: str) -> Paragraph:
    return Paragraph([text], strong=True)


def _curve(answers: Answers, percent: bool) -> Iterator[Part]:
    result, (points, falls_at) = answers.result, answers.iou_curve
    course = "holds up throughout" if falls_at is None else f"falls away from {falls_at:g}"
    yield _title(
        f"AP by {overlap_name(result)}: {course} "
        f"(counts are for scores of {result.operating_point.conf:.3g} or more)"
    )
    yield from threshold_grids(result, points, percent)


def _errors(answers: Answers, percent: bool) -> Iterator[Part]:
    errors = answers.errors
    ranked = sorted(errors.items(), key=lambda item: -item[1].gain)
    yield Grid(
        ["Error, at any score", "Count", f"{errors.metric} gained by fixing it"],
        [
            [f"{name:<4}  {ERROR_NAMES[name]}", f"{count:,}", f"+{share(gain, percent)}"]
            for name, (count, gain) in ranked
        ],
    )


def _confusion(answers: Answers, percent: bool) -> Iterator[Part]:
    confusion, images = answers.confusion, answers.result.truth.images
    yield _title(
        f"Confusion at {overlap_name(answers.result)} {confusion.iou:g}, for scores of "
        f"{confusion.conf:.3g} or more"
    )
    if len(confusion.classes) <= MOST_CLASSES_IN_MATRIX:
        rows = zip([*confusion.classes, "(background)"], confusion.matrix.tolist(), strict=True)
        yield Grid(
            ["Label \\ predicted", *confusion.classes, "(missed)"],
            [[name, *(f"{n:,}" if n else "." for n in counts)] for name, counts in rows],
        )
    elif pairs := confusion.pairs[:MOST_ROWS]:
        cells = [[str(true), str(predicted), f"{count:,}"] for true, predicted, count in pairs]
        yield Grid(["Label", "Most often taken for", "Times"], cells, text_columns=2)
    else:
        yield Paragraph(["No class is taken for another."])
    worst = [
        [_image_name(images.keys[image], images.file_names[image])]
        + [f"{count:,}" for count in confusion.image_counts[image]]
        for image in confusion.worst_images[:MOST_ROWS]
    ]
    if worst:
        yield Grid(["Worst images", "TP", "FP", "FN"], worst)


def _image_name(key: Key, file_name: str | None) -> str:
    return _short(file_name or key, head=16, tail=10)


def _short(path: Key, head: int, tail: int) -> str:
    """Without its folders, and without its middle if it is long."""
    name = str(base_name(path))
    return name if len(name) <= head + 2 + tail else f"{name[:head]}..{name[-tail:]}"


def _classes(answers: Answers, percent: bool) -> Iterator[Part]:
    result, errors = answers.result, answers.errors
    names = headline_names(result)
    rows = []
    for name in answers.weakest_classes[:MOST_ROWS]:
        own, gains = (
            result.per_class[name],
            errors.class_gains[answers.confusion.classes.index(name)],
        )
        costliest = max(zip(gains, errors, strict=True), key=lambda pair: pair[0])
        rows.append(
            [
                name,
                ERROR_NAMES[costliest[1]] if costliest[0] else "missed object" * (own.fn > own.tp),
                f"{own.objects:,}",
                *(share(own.metrics[each[1:]], percent) for each in names),
                _threshold(answers.thresholds.per_class[name].best_f),
            ]
        )
    if len(answers.weakest_classes) > 1:
        best = f"Best F{answers.goals.beta:g} at score"
        header = ["Weakest classes", "Costliest error", "Objects", *names, best]
        yield Grid(header, rows, text_columns=2)


def slices_view(answers: Answers, percent: bool) -> Iterator[Part]:
    names = headline_names(answers.result)
    rows = [
        [
            "" if at else attribute,
            name,
            f"{each.objects:,}",
            share(each.recall, percent),
            *(share(each.metrics[figure], percent) for figure in names),
        ]
        for attribute, slices in answers.slices.items()
        if attribute in answers.slicings or sum(each.objects > 0 for each in slices.values()) > 1
        for at, (name, each) in enumerate(item for item in slices.items() if item[1].objects)
    ]
    if rows:
        yield Grid(["Slice", "", "Objects", "Recall", *names], rows, text_columns=2)


def thresholds_view(answers: Answers, percent: bool) -> Iterator[Part]:
    thresholds, goals, ece = answers.thresholds, answers.goals, answers.calibration.ece
    titles = (
        f"best F{goals.beta:g}",
        f"precision >= {goals.precision:g}",
        f"recall >= {goals.recall:g}",
        f"FP per image <= {goals.false_alarms:g}",
    )
    rows = [
        [title, "out of reach", "", "", ""]
        if point is None
        else [
            title,
            _threshold(point),
            share(point.precision, percent),
            share(point.recall, percent),
            f"{point.fp / thresholds.image_count:.2f}",
        ]
        for title, point in zip(titles, thresholds.overall, strict=True)
    ]
    yield Grid(["To deploy for", "Keep scores from", "Precision", "Recall", "FP per image"], rows)
    if not isnan(ece):
        yield Paragraph([f"Expected calibration error of the scores: {share(ece, percent)}"])


def _threshold(point: OperatingPoint | None) -> str:
    """Rounded down, so that the threshold as shown keeps the prediction that sets it."""
    if point is None:
        return "-"
    places = min(max(3 - floor(log10(abs(point.conf) or 1)), 0), 12)
    shown = round(point.conf, places)
    return f"{shown - 10**-places * (shown > point.conf):.{places}f}"


def _labels(answers: Answers, percent: bool) -> Iterator[Part]:
    audit, bias = answers.suspect_labels, answers.box_bias
    kinds = ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in audit.counts.items() if n)
    yield _title(f"{counted(len(audit), 'suspect label')}{f': {kinds}' if kinds else ''}")
    rows = [
        [
            each.kind.replace("_", " "),
            _image_name(each.image, each.file_name),
            each.class_name + f" -> {each.suggested_class}" * (each.kind == "wrong_class"),
            "-" if each.source is None else _short(each.source, head=4, tail=12),
            box_text(audit, each),
            f"{each.score:.3g}",
        ]
        for each in (audit[rank] for rank in strongest_of_each_kind(audit, SUSPECTS_OF_A_KIND))
    ]
    if rows:
        yield Grid(
            ["Strongest", "Image", "Class", "Record", "Box (xywh)", "Score"], rows, text_columns=5
        )
    if bias.overall.pairs and answers.result.task != "keypoints":
        metric, before, after, *_ = bias.correction
        old, new = share(before, percent), share(after, percent)
        change = f"stay at {old}" if old == new else f"go from {old} to {new}"
        yield Paragraph(
            [
                f"Labelled boxes are {bias.width:.3f} times as wide as predicted ones and "
                f"{bias.height:.3f} times as high.",
                f"Without each class's bias in size and position, box {metric} would {change}.",
            ]
        )
