"""Scenes as torch tensors."""

import numpy as np
import torch

from support.scenes import random_scene
from support.streams import image_dicts, with_bitmaps


def as_tensors(image, floats=torch.float32):
    arrays = {name: value for name, value in image.items() if isinstance(value, np.ndarray)}
    tensors = {name: torch.tensor(value) for name, value in arrays.items()}
    for name in {"boxes", "scores", "area"} & tensors.keys():
        tensors[name] = tensors[name].to(floats)
    if "image_id" in image:
        tensors["image_id"] = torch.tensor([image["image_id"]])
    return tensors


def metric_inputs(seed, task="bbox", **options):
    """`preds` and `target` as torchmetrics takes them, with boxes as xyxy."""
    from torchvision.ops import box_convert, masks_to_boxes

    sides = [], []
    for pair in image_dicts(*random_scene(seed, task, **options), ids=False):
        for side, image in zip(sides, reversed(pair), strict=True):
            image = as_tensors(with_bitmaps(image) if task == "segm" else image)
            if "boxes" in image:
                image["boxes"] = box_convert(image["boxes"], "xywh", "xyxy")
            else:
                image["masks"][:, 0, 0] |= ~image["masks"].flatten(1).any(1)
                image["boxes"] = masks_to_boxes(image["masks"])
            side.append(image)
    return sides
