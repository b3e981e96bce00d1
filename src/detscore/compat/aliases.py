"""Makes the imports of other evaluators resolve to their counterparts here."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def install() -> None:
    """From now on, `pycocotools`, `lvis` and `faster_coco_eval` import detscore's classes.

    Call it before importing the framework: a name that is already bound keeps its old meaning.
    """
    modules = _modules()
    packages = {name.partition(".")[0] for name in modules}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    sys.modules.update(modules)


def _modules() -> dict[str, ModuleType]:
    from detscore.compat import coco, cocoeval, faster, lvis, lviseval, mask

    lvis_names = {"LVIS": lvis.LVIS, "LVISResults": lvis.LVISResults, "LVISEval": lviseval.LVISEval}
    faster_names = {"COCO": faster.COCO, "COCOeval_faster": faster.COCOeval_faster}
    # Frameworks check these versions. They are those of the releases that we follow.
    packages: dict[str, dict[str, Any]] = {
        "pycocotools": {},
        "lvis": {**lvis_names, "__version__": "0.5.3"},
        "faster_coco_eval": {
            **faster_names,
            "init_as_pycocotools": install,
            "__version__": "1.8.1",
        },
        "faster_coco_eval.core": faster_names,
    }
    return {
        **{name: _package(name, members) for name, members in packages.items()},
        "pycocotools.coco": coco,
        "pycocotools.cocoeval": cocoeval,
        "pycocotools.mask": mask,
        "pycocotools._mask": mask,
        "lvis.lvis": lvis,
        "lvis.results": lvis,
        "lvis.eval": lviseval,
        "faster_coco_eval.mask": mask,
        "faster_coco_eval.core.mask": mask,
        "faster_coco_eval.core.coco": faster,
        "faster_coco_eval.core.cocoeval": faster,
        "faster_coco_eval.core.faster_eval_api": faster,
    }


def _package(name: str, members: dict[str, Any]) -> ModuleType:
    package = ModuleType(name, f"detscore.compat, standing in for {name}.")
    # Frameworks ask `importlib.util.find_spec` whether a package is there, which needs a spec.
    vars(package).update(members, __spec__=ModuleSpec(name, None, is_package=True), __path__=[])
    return package
