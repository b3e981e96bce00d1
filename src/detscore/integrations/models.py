"""How to call a model for validation, and what it says of its classes. Known by shape alone."""

import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from detscore.formats.joining.naming import class_names
from detscore.tables.catalogs import Key
from detscore.tables.errors import InputError, counted

# Their defaults of 0.25 and 0.5 are for deployment, and cut off the end of every curve.
LOW_SCORE = 0.001
PIPELINE_TASKS = ("object-detection", "image-segmentation")


def runner_of(model: Any, *, wants_masks: bool) -> Callable[[list[Any]], list[Any]]:
    """Takes pictures, and gives one output for each."""
    if getattr(model, "task", None) in PIPELINE_TASKS:
        model = partial(model, threshold=LOW_SCORE)
    elif all(hasattr(model, name) for name in ("predict", "names", "task")):
        masks = {"retina_masks": True} if wants_masks else {}
        model = partial(model, conf=LOW_SCORE, verbose=False, **masks)

    def run(pictures: list[Any]) -> list[Any]:
        torch = sys.modules.get("torch")
        with torch.no_grad() if torch else nullcontext():
            returned = model(pictures)
            is_list = isinstance(returned, list | tuple) or hasattr(returned, "__next__")
            outputs = list(returned) if is_list else [returned]
        if len(outputs) != len(pictures):
            raise InputError(
                f"The model was given {counted(len(pictures), 'image')}, but returned "
                f"{counted(len(outputs), 'output')}. It must return a list with one for each."
            )
        return outputs

    return run


def stated_names(model: Any) -> dict[Key, str]:
    """By id, where Ultralytics, Hugging Face and others keep them. Empty if there are none."""
    # A pipeline has its configuration on the model inside it.
    config = getattr(model, "config", None) or getattr(
        getattr(model, "model", None), "config", None
    )
    places = (model, "names"), (model, "class_names"), (config, "id2label")
    for owner, attribute in places:
        if isinstance(names := getattr(owner, attribute, None), Mapping | list | tuple):
            return class_names(names)
    return {}
