"""`explain`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from detscore.analysis.explanation import Gap, applicable_protocols
from detscore.api.evaluation import read_inputs, score_tables, warned
from detscore.api.options import Options, protocol_of
from detscore.present.explanation_view import explanation_json, explanation_view
from detscore.present.notebook import as_html
from detscore.present.terminal import as_text
from detscore.protocols.benchmarks import named_protocol
from detscore.protocols.protocol import Protocol
from detscore.scoring.scores import Scores
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.errors import InputError
from detscore.workers import Progress, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

Choice = str | Protocol


class Explanation(Gap):
    """What `explain` returns. `print` gives the tables, and notebooks show them as HTML."""

    def __repr__(self) -> str:
        way = f"from {self.from_protocol} to {self.to_protocol}"
        return f"<Explanation of {self.metric} {self.gap:+.4f} {way}>"

    def __str__(self) -> str:
        return as_text(explanation_view(self))

    def _repr_html_(self) -> str:
        return as_html(explanation_view(self))

    def to_json(self) -> dict[str, Any]:
        """What `detscore explain --json` prints, as plain values with None for undefined."""
        return explanation_json(self)


def explain(
    result: Any,
    predictions: Any = None,
    /,
    *,
    from_protocol: Choice | None = None,
    to_protocol: Choice | None = None,
    **options: "Unpack[Options]",
) -> Explanation:
    """Scores under every protocol that applies, and splits the gap between two by rule.

    Takes a result, or the ground truth, predictions and options that `evaluate` takes. The way
    leads from the result's own protocol, or else coco, to ultralytics.

    >>> labels = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]}]
    >>> step = explain(labels, [{**labels[0], "score": 0.9}]).steps[0]
    >>> step.cause, round(step.change, 3)
    ('interpolation', -0.005)
    """
    if predictions is not None:
        options = with_start(options, from_protocol)
        tables = read_inputs(result, predictions, options)
        return warned(explain_tables(*tables, options, to_protocol))
    if not isinstance(result, Scores) or options:
        raise InputError(
            "explain takes a result alone, or the ground truth and the predictions with options."
        )
    own = _own_choices(result)
    start = result
    if from_protocol is not None:
        start = _scored_again(result, _protocol(from_protocol, result, own))
    return _explained(start, to_protocol, own)


def with_start(options: Options, from_protocol: Choice | None) -> Options:
    """The protocol that the way starts from becomes the chosen one."""
    return {**options, "protocol": from_protocol or options.get("protocol") or "coco"}


def explain_tables(
    truth: GroundTruth,
    predictions: Predictions,
    options: Options,
    to_protocol: Choice | None,
    progress: Progress | None = None,
) -> Explanation:
    """Options that adjust a protocol, such as `iou`, adjust every one."""
    start = score_tables(truth, predictions, options, progress)
    return _explained(start, to_protocol, options, progress)


def _explained(
    start: Scores, to_protocol: Choice | None, options: Options, progress: Progress | None = None
) -> Explanation:
    usual = "coco" if start.protocol.name == "ultralytics" else "ultralytics"
    goal = _protocol(to_protocol or usual, start, options)
    end = _scored_again(start, goal, progress)
    if goal.name == start.protocol.name and end.protocol != start.protocol:
        end = _scored_again(start, replace(goal, name=f"{goal.name} (other)"), progress)
    names = applicable_protocols(start.whole_truth, start.task)
    others = (_protocol(name, start, options) for name in names)
    return Explanation(start, end, others, lambda rule: _scored_again(start, rule, progress))


def _protocol(chosen: Choice, scores: Scores, options: Options) -> Protocol:
    return protocol_of({**options, "protocol": chosen}, scores.whole_truth, scores.task)


def _scored_again(scores: Scores, protocol: Protocol, progress: Progress | None = None) -> Scores:
    return Scores(
        scores.whole_truth,
        scores.whole_predictions,
        scores.task,
        protocol,
        selection=scores.selection,
        workers=Workers(scores.workers.threads, progress),
    )


def _own_choices(scores: Scores) -> Options:
    """What the user said of these labels, or asked for, holds under the other protocols too."""
    protocol = scores.protocol
    try:
        usual = named_protocol(protocol.name, scores.task).iou_thresholds
    except InputError:
        usual = protocol.iou_thresholds
    return {
        "sigmas": protocol.sigmas,
        "difficult": "count" if protocol.difficult == "count" else None,
        "iou": None if protocol.iou_thresholds == usual else protocol.iou_thresholds,
    }
