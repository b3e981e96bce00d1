"""`report`: one HTML file that shows a result."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from detscore.analysis.requirements import Requirement, Verdict, judge, parse_requirement
from detscore.analysis.runs import Runs, find_runs
from detscore.analysis.statistics.bootstrap import RESAMPLES, Resampling
from detscore.analysis.statistics.intervals import find_intervals
from detscore.api.comparison import Comparison, model_warnings, refuse_other_than_results
from detscore.api.diagnosis import diagnose
from detscore.api.history import History
from detscore.api.model_names import model_names
from detscore.formats.disk.files import FilePath
from detscore.formats.disk.pictures import picture_paths
from detscore.formats.disk.writing import written_whole
from detscore.formats.logs.reading import read_log
from detscore.present.report.privacy import folder_remover, private_names
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, listed, quoted
from detscore.tables.optional_libraries import require_libraries
from detscore.workers import Progress

Named = TypeVar("Named")


@dataclass(frozen=True, kw_only=True)
class Request:
    """All but the results. Making one checks it, before the scoring, which may be long."""

    path: FilePath
    title: str | None
    model: str | None
    images: FilePath | None
    no_images: bool
    logs: Mapping[str, FilePath]
    requirements: Sequence[Requirement]
    resampling: Resampling
    percent: bool

    def __post_init__(self) -> None:
        require_libraries("The report", "matplotlib", "jinja2")
        if Path(self.path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{os.fsdecode(self.path)}: a report's name must end in .html.")


class Written(NamedTuple):
    result: Scores
    """The one that the page is about."""
    comparison: Comparison | None
    verdicts: list[Verdict]
    warnings: list[str]


def report(
    results: Scores | Sequence[Scores] | Mapping[str, Scores],
    path: FilePath = "report.html",
    *,
    title: str | None = None,
    model: str | None = None,
    images: FilePath | None = None,
    no_images: bool = False,
    history: FilePath | History | Iterable[FilePath | History] = (),
    require: str | Iterable[str] = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
    percent: bool = False,
) -> Path:
    """Writes a page that needs no other file and no network, and returns its path.

    Several results, in a list or by name, are compared with the first. The rest of the page is
    about the last, or about the one that `model` names. The options mirror `detscore report`.
    """
    if isinstance(results, Mapping):
        names, given = list(map(str, results)), list(results.values())
    else:
        names, given = [], list(results) if isinstance(results, Sequence) else [results]
    refuse_other_than_results(given)
    if not given:
        raise InputError("report needs at least one result.")
    names = names or _names([each.predictions.source.name for each in given])
    logs = [
        os.fsdecode(each.path if isinstance(each, History) else each)
        for each in ([history] if isinstance(history, str | os.PathLike | History) else history)
    ]
    request = Request(
        path=path,
        title=title,
        model=model,
        images=images,
        no_images=no_images,
        logs=dict(zip(_names(logs), logs, strict=True)),
        requirements=list(
            map(parse_requirement, [require] if isinstance(require, str) else require)
        ),
        resampling=Resampling(resamples, seed).checked(),
        percent=percent,
    )
    write_report([dict(zip(names, given, strict=True))], request)
    return Path(path)


def write_report(
    by_task: Sequence[Mapping[str, Scores]],
    request: Request,
    inputs: Iterable[object] = (),
    progress: Progress | None = None,
) -> Written:
    """The page is of the models' first task. `inputs` are the paths that results do not keep."""
    from detscore.present.report.page import Contents, render

    models, *others = by_task
    chosen = list(models)[-1] if request.model is None else request.model
    if chosen not in models:
        raise InputError(f"--model: {quoted(chosen)} is not one of {listed(list(models))}.")
    result, shown = models[chosen], _renamed(models)
    name = list(shown)[list(models).index(chosen)]
    tables = [result.truth, *(each.predictions for each in models.values())]
    paths = [*inputs, request.images, *request.logs.values(), *(at.source.name for at in tables)]
    with written_whole(request.path, inputs=paths) as draft:
        verdicts = [judge(result, requirement) for requirement in request.requirements]
        pictures = None if request.no_images else picture_paths(result.truth, request.images)
        history = _history(request.logs)
        intervals = find_intervals(result, request.resampling, progress, headlines_only=True)
        comparison = Comparison(shown, request.resampling, progress) if len(shown) > 1 else None
        said = (each.warnings for each in (intervals, comparison, history) if each)
        warnings = list(dict.fromkeys([*model_warnings(shown), *(m for own in said for m in own)]))
        diagnosis = diagnose(result)
        contents = Contents(
            title=request.title or f"Evaluation of {name}",
            model=name,
            answers=diagnosis,
            findings=diagnosis.findings,
            intervals=intervals,
            verdicts=verdicts,
            warnings=warnings,
            also=[each[chosen] for each in others],
            comparison=comparison,
            history=history,
            pictures=pictures,
            percent=request.percent,
            without_folders=folder_remover(tables, paths),
        )
        draft.write_bytes(render(contents).encode())
    return Written(result, comparison, verdicts, warnings)


def _names(paths: Sequence[str]) -> list[str]:
    return model_names(paths, [None] * len(paths)) if paths else []


def _renamed(named: Mapping[str, Named]) -> dict[str, Named]:
    return dict(zip(private_names(list(named)), named.values(), strict=True))


def _history(logs: Mapping[str, FilePath]) -> Runs | None:
    read = {name: read_log(path) for name, path in _renamed(logs).items()}
    return find_runs(read) if read else None
