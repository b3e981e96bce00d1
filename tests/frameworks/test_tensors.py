import numpy as np
import pytest
import torch
from torchvision import tv_tensors

from detscore import InputError, evaluate
from frameworks.tensors import as_tensors
from support.scenes import HEIGHT, WIDTH, random_scene
from support.streams import assert_same_bits, fed, image_dicts, with_bitmaps


@pytest.mark.parametrize("floats", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_tensors_with_gradients_give_what_their_values_give(floats):
    truth, found = random_scene(0)
    for record in (*truth["annotations"], *found):
        for name in {"bbox", "score", "area"} & record.keys():
            record[name] = torch.tensor(record[name], dtype=torch.float64).to(floats).tolist()
    pairs = [[as_tensors(image, floats) for image in pair] for pair in image_dicts(truth, found)]
    for _, output in pairs:
        output["boxes"].requires_grad_()
        output["scores"].requires_grad_()
    assert_same_bits(fed(pairs, names=truth["categories"]).compute(), evaluate(truth, found))


def test_an_empty_half_tensor_does_not_round_the_labels_beside_it():
    target = {"boxes": torch.ones(1, 4), "labels": torch.tensor([2049])}
    nothing = dict.fromkeys(("boxes", "labels", "scores"), torch.empty(0, dtype=torch.float16))
    result = fed([(target, target | {"scores": torch.ones(1)}), (nothing, nothing)]).compute()
    assert list(result.per_class) == ["2049"]


def test_soft_masks_and_torchvision_tensor_types():
    truth, found = random_scene(1, "segm")
    pairs = [
        [as_tensors(with_bitmaps(each)) for each in pair] for pair in image_dicts(truth, found)
    ]
    for target, output in pairs:
        size = HEIGHT, WIDTH
        target["boxes"] = tv_tensors.BoundingBoxes(target["boxes"], format="XYWH", canvas_size=size)
        target["masks"] = tv_tensors.Mask(target["masks"].to(torch.uint8))
        output["masks"] = (output["masks"][:, None] * 0.5 + 0.25).bfloat16().requires_grad_()
    result = fed(pairs, task="segm", names=truth["categories"]).compute()
    assert_same_bits(result, evaluate(truth, found))


def test_tensors_may_be_written_into_afterwards():
    target = {"boxes": torch.ones(1, 4, dtype=torch.float64), "labels": torch.tensor([1])}
    evaluator = fed([(target, target | {"scores": torch.ones(1)})])
    for each in target.values():
        each.zero_()
    assert evaluator.compute().per_class["1"].ap50 == pytest.approx(1)


def test_a_padded_batch_is_refused():
    batch = {"boxes": torch.ones(2, 5, 4), "labels": torch.ones(2, 5), "scores": np.ones((2, 5))}
    with pytest.raises(InputError, match=r"shape \(2, 5\)"):
        fed([(batch, batch)])
