"""Several models' predictions, scored alike on one reading of the labels."""

from collections import Counter
from collections.abc import Iterator

from detscore.api.evaluation import read_inputs, score_tables
from detscore.api.options import Options, check_options
from detscore.formats.joining.naming import UnknownRenameError
from detscore.formats.reading import read_truth
from detscore.scoring.scores import Scores
from detscore.tables.detections import GroundTruth, Predictions
from detscore.tables.tasks import SHAPES, Task, needed_shapes, richest_task
from detscore.workers import Progress, Workers


def scored_models(
    gt: str, models: dict[str, str], options: Options, progress: Progress | None
) -> list[dict[str, Scores]]:
    """On the task; or else on the richest shape that every model has, and on boxes too."""
    check_options(options)
    task, workers = options.get("task"), Workers(options.get("threads"), progress)
    shapes, alone = needed_shapes(task) if task else SHAPES, len(models) == 1
    truth = gt if alone else read_truth(gt, options, workers, shapes)
    tables = dict(_read_each(truth, models, options, progress))
    # A model that found nothing has no shapes to go by.
    richest = {richest_task(*each) for each in tables.values() if alone or len(each[1])}
    tasks: list[Task] = [task] if task else [*richest, "bbox"] if len(richest) == 1 else ["bbox"]
    return [
        {
            name: score_tables(*pair, {**options, "task": each}, progress)
            for name, pair in tables.items()
        }
        for each in dict.fromkeys(tasks)
    ]


def _read_each(
    truth: str | GroundTruth, models: dict[str, str], options: Options, progress: Progress | None
) -> Iterator[tuple[str, tuple[GroundTruth, Predictions]]]:
    """A renamed class need not occur in every model's predictions, so long as it does in one's."""
    renames, lacking = options.get("rename") or {}, Counter[str]()
    for name, path in models.items():
        try:
            yield name, read_inputs(truth, path, options, progress)
        except UnknownRenameError as error:
            lacking.update(error.names)
            if len(models) in lacking.values():
                raise
            own = {old: new for old, new in renames.items() if old not in error.names}
            yield name, read_inputs(truth, path, {**options, "rename": own}, progress)
