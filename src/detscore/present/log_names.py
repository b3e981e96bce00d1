"""The figures under the names that training frameworks log them by, so that dashboards go on."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from detscore.present.names import ultralytics_letter
from detscore.scoring.scores import Scores
from detscore.tables.errors import InputError, listed, quoted

Style: TypeAlias = Literal["detscore", "ultralytics", "mmdetection", "detectron2", "torchmetrics"]
SIZES = ("small", "medium", "large")
FREQUENCIES = ("rare", "common", "frequent")


class Naming(NamedTuple):
    names: dict[str, str]
    """For each of their names, ours. Those of figures that were not computed are left out."""
    of_class: str
    """The name of a class's headline AP, with {} for the class."""
    scale: float = 1


def logged_figures(scores: Scores, style: str, *, per_class: bool) -> dict[str, float]:
    if (namer := NAMERS.get(str(style).lower())) is None:
        raise InputError(f"style must be one of {listed(list(NAMERS))}, not {quoted(style)}.")
    naming = namer(scores)
    known = dict(scores.metrics)
    if "precision" in naming.names.values():
        point = scores.operating_point
        known |= {"precision": point.precision, "recall": point.recall, "fitness": scores.fitness}
    figures = {theirs: known[ours] for theirs, ours in naming.names.items() if ours in known}
    if per_class:
        for name, each in scores.per_class.items():
            figures[naming.of_class.format(name)] = each.metrics[scores.primary.removeprefix("m")]
    return {name: float(value * naming.scale) for name, value in figures.items()}


def _own(scores: Scores) -> Naming:
    return Naming({name: name for name in scores.metrics}, scores.primary[1:] + "/{}")


def _ultralytics(scores: Scores) -> Naming:
    letter = ultralytics_letter(scores.task)
    names = {
        f"metrics/{name}({letter})": name for name in ("precision", "recall", "mAP50", "mAP50-95")
    }
    if scores.protocol.fitness:
        names["fitness"] = "fitness"
    elif letter == "B":  # For masks and poses it is a sum with that of the boxes.
        names["fitness"] = "mAP50-95"
    return Naming(names, f"metrics/{scores.primary[1:]}({letter})/{{}}")


def _precisions(scores: Scores) -> dict[str, str]:
    """By the endings that COCO's and LVIS's papers give them: AP, AP50, APs, APr."""
    groups = {group[0]: f"{scores.primary}_{group}" for group in SIZES + FREQUENCIES}
    return {"": scores.primary, "50": "mAP50", "75": "mAP75", **groups}


def _mmdetection(scores: Scores) -> Naming:
    benchmark, precisions = scores.protocol.name, _precisions(scores)
    if scores.task == "keypoints":
        return _mmpose(scores)
    if benchmark.startswith(("voc", "dota", "openimages")):
        folder = "pascal_voc" if benchmark.startswith("voc") else benchmark
        names = {f"{folder}/mAP": scores.primary, f"{folder}/AP50": "mAP50"}
    elif benchmark == "lvis":
        folder = "lvis"
        names = {f"lvis/{scores.task}_AP{end}": ours for end, ours in precisions.items()}
    else:
        folder = "coco"
        names = {
            f"coco/{scores.task}_mAP_{end}".rstrip("_"): ours for end, ours in precisions.items()
        }
    return Naming(names, folder + "/{}_precision")


def _mmpose(scores: Scores) -> Naming:
    folder = "crowdpose" if scores.protocol.name == "crowdpose" else "coco"
    recall = f"mAR@{scores.protocol.max_dets or 'all'}"
    names: dict[str, str] = {}
    for kind, whole, stem in (("AP", scores.primary, scores.primary), ("AR", recall, "mAR")):
        names |= {kind: whole, f"{kind} .5": f"m{kind}50", f"{kind} .75": f"m{kind}75"}
        if folder == "coco":
            names |= {f"{kind} (M)": f"{stem}_medium", f"{kind} (L)": f"{stem}_large"}
    if folder == "crowdpose":
        levels = ("easy", "medium", "hard")
        names |= {f"AP({level[0].upper()})": f"{scores.primary}_{level}" for level in levels}
    return Naming({f"{folder}/{name}": ours for name, ours in names.items()}, folder + "/AP-{}")


def _detectron2(scores: Scores) -> Naming:
    task = "bbox" if scores.task == "obb" else scores.task
    names = {f"{task}/AP{end}": ours for end, ours in _precisions(scores).items()}
    # There, plain AP is always the mean over COCO's ten thresholds.
    return Naming(names | {f"{task}/AP": "mAP50-95"}, task + "/AP-{}", scale=100)


def _torchmetrics(scores: Scores) -> Naming:
    names = {"map": scores.primary, "map_50": "mAP50", "map_75": "mAP75"}
    names |= {f"map_{size}": f"{scores.primary}_{size}" for size in SIZES}
    recalls = (name for name in scores.metrics if name.startswith(("mAR@", "mAR_")))
    return Naming(names | {f"mar_{name[4:]}": name for name in recalls}, "map_{}")


NAMERS: dict[str, Callable[[Scores], Naming]] = {
    "detscore": _own,
    "ultralytics": _ultralytics,
    "mmdetection": _mmdetection,
    "detectron2": _detectron2,
    "torchmetrics": _torchmetrics,
}
