"""Exact and fast mAP for object detectors. Start with `evaluate`."""

from importlib import import_module

from detscore.version import __version__

TYPE_CHECKING = False  # Importing `typing` would be most of the time of `import detscore`.
if TYPE_CHECKING:
    from detscore import compat, plot
    from detscore.api.comparison import Comparison, compare, intervals
    from detscore.api.conversion import convert
    from detscore.api.diagnosis import Diagnosis, diagnose
    from detscore.api.evaluation import evaluate, read_ground_truth
    from detscore.api.evaluator import Evaluator
    from detscore.api.explanation import Explanation, explain
    from detscore.api.history import History
    from detscore.api.primitives import average_precision, box_iou
    from detscore.api.report import report
    from detscore.api.result import Result
    from detscore.integrations.torchmetrics import MeanAveragePrecision
    from detscore.integrations.validation import validate
    from detscore.protocols.benchmarks import PROTOCOLS
    from detscore.protocols.protocol import Protocol, SizeRange
    from detscore.tables.detections import GroundTruth
    from detscore.tables.errors import InputError, InputWarning

__all__ = [
    "PROTOCOLS",
    "Comparison",
    "Diagnosis",
    "Evaluator",
    "Explanation",
    "GroundTruth",
    "History",
    "InputError",
    "InputWarning",
    "MeanAveragePrecision",
    "Protocol",
    "Result",
    "SizeRange",
    "__version__",
    "average_precision",
    "box_iou",
    "compare",
    "compat",
    "convert",
    "diagnose",
    "evaluate",
    "explain",
    "intervals",
    "plot",
    "read_ground_truth",
    "report",
    "validate",
]

_HOMES = {
    "api.comparison": ("Comparison", "compare", "intervals"),
    "api.conversion": ("convert",),
    "api.diagnosis": ("Diagnosis", "diagnose"),
    "api.evaluation": ("evaluate", "read_ground_truth"),
    "api.evaluator": ("Evaluator",),
    "api.explanation": ("Explanation", "explain"),
    "api.history": ("History",),
    "api.primitives": ("average_precision", "box_iou"),
    "api.report": ("report",),
    "api.result": ("Result",),
    "integrations.torchmetrics": ("MeanAveragePrecision",),
    "integrations.validation": ("validate",),
    "protocols.benchmarks": ("PROTOCOLS",),
    "protocols.protocol": ("Protocol", "SizeRange"),
    "tables.detections": ("GroundTruth",),
    "tables.errors": ("InputError", "InputWarning"),
}


def __getattr__(name: str) -> object:
    if name in ("compat", "plot"):
        return import_module(f"detscore.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"detscore.{module}"), name)
    raise AttributeError(f"module 'detscore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
