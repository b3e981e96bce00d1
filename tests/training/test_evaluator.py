import copy
import functools
import math
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detscore import PROTOCOLS, Evaluator, InputError, InputWarning, evaluate
from support.reference import assert_same_curves, pycocotools_eval
from support.scenes import HEIGHT, WIDTH, random_scene
from support.streams import assert_same_bits, fed, image_dicts, with_bitmaps

TARGET = {"boxes": [[0, 0, 10, 10]], "labels": [1]}
OUTPUT = {"boxes": [[0, 0, 10, 8]], "labels": [1], "scores": [0.9]}


@functools.cache
def scene_of(seed, task):
    truth, found = random_scene(seed, {"boundary": "segm", "obb": "bbox"}.get(task, task))
    if task == "obb":
        for record in (*truth["annotations"], *found):
            x, y, width, height = record["bbox"]
            record["poly"] = [
                x + 3,
                y,
                x + width,
                y + 2,
                x + width - 3,
                y + height,
                x,
                y + height - 2,
            ]
            record["segmentation"] = [record["poly"]]
    return truth, found, image_dicts(truth, found)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 5),
    task=st.sampled_from(["bbox", "segm", "keypoints", "obb", "boundary"]),
    protocol=st.sampled_from(list(PROTOCOLS)),
    order=st.permutations(range(12)),
    repeats=st.lists(st.integers(0, 11), max_size=4),
    random=st.randoms(use_true_random=False),
)
def test_any_split_merged_in_any_order_gives_the_bits_of_evaluate(
    seed, task, protocol, order, repeats, random
):
    truth, found, pairs = scene_of(seed, task)
    options = {"task": task, "protocol": protocol}
    shards = [[] for _ in range(random.randint(1, 5))]
    for index in [*order, *repeats]:
        random.choice(shards).append(pairs[index])
    parts = [
        fed(each, random.randint(1, 6), names=truth["categories"], **options) for each in shards
    ]
    while len(parts) > 1:
        random.shuffle(parts)
        parts.append(parts.pop().merge(pickle.loads(pickle.dumps(parts.pop()))))
    result, expected = parts[0].compute(), evaluate(truth, found, **options)
    assert_same_bits(result, expected)
    assert result.signature == expected.signature


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_agrees_with_pycocotools(task):
    truth, found, pairs = scene_of(7, task)
    result = fed(pairs, task=task, names=truth["categories"]).compute()
    assert_same_curves(result, pycocotools_eval(truth, found, task))


@pytest.mark.parametrize(
    "options",
    [
        {"iou": np.array([0.3, 0.6])},
        {"max_dets": 2, "conf": 0.5},
        {"class_agnostic": True, "min_score": 0.3},
        {"classes": ["class 1"], "only_images": "predicted"},
        {"rename": {"class 0": "class 1"}},
        {"pred_names": {1: "class 1", 2: "class 0", 3: "other"}},
    ],
)
def test_takes_the_options_of_evaluate(options):
    truth, found, pairs = scene_of(1, "bbox")
    result = fed(pairs, names=truth["categories"], **options).compute()
    assert_same_bits(result, evaluate(truth, found, **options))


def test_federated_and_crowdpose_fields_choose_their_protocols():
    truth, found = random_scene(3, crowds=False)
    for image in truth["images"]:
        image["neg_category_ids"] = [1 + image["id"] % 3]
        image["not_exhaustive_category_ids"] = [2] * (image["id"] % 2)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    result = fed(image_dicts(truth, found), names=truth["categories"]).compute()
    assert result.protocol.name == "lvis"
    assert_same_bits(result, evaluate(truth, found))

    truth, found = random_scene(3, "keypoints")
    for image in truth["images"]:
        image["crowdIndex"] = image["id"] / 36
    result = fed(image_dicts(truth, found), task="keypoints", names=truth["categories"]).compute()
    assert result.protocol.name == "crowdpose"
    assert_same_bits(result, evaluate(truth, found))


@pytest.mark.parametrize(
    ("box_format", "label", "found"),
    [
        ("xyxy", [20, 20, 30, 30], [20, 20, 30, 28]),
        ("xywh", [20, 20, 10, 10], [20, 20, 10, 8]),
        ("cxcywh", [25, 25, 10, 10], [25, 24, 10, 8]),
    ],
)
def test_box_formats(box_format, label, found):
    evaluator = Evaluator(box_format=box_format)
    evaluator.update([TARGET | {"boxes": [label]}], [OUTPUT | {"boxes": [found]}])
    assert evaluator.compute().map50_95 == pytest.approx(0.7)  # IoU 0.8 passes 7 of 10.


@pytest.mark.parametrize("as_given", [np.uint8, lambda m: m[:, None] * 0.6 + 0.2])
def test_bitmaps_are_kept_as_runs(as_given):
    truth, found, pairs = scene_of(2, "segm")

    def painted(image):
        return image | {"masks": as_given(with_bitmaps(image)["masks"])}

    pairs = [(painted(target), painted(output)) for target, output in pairs]
    evaluator = fed(pairs, task="segm", names=truth["categories"])
    assert_same_bits(evaluator.compute(), evaluate(truth, found))
    assert len(pickle.dumps(evaluator)) < 2 * HEIGHT * WIDTH


def test_oriented_boxes_as_an_angle_or_as_corners():
    evaluator = Evaluator("obb")
    target = {"labels": [1], "boxes": [[0, 0, 4 * 2**0.5, 2**0.5, math.pi / 4]]}
    corners = [[[-1.5, -2.5], [2.5, 1.5], [1.5, 2.5], [-2.5, -1.5]]]
    evaluator.update([target], [{"labels": [1], "scores": [1], "corners": corners}])
    assert evaluator.compute().map50_95 == pytest.approx(1)


def test_keypoints_need_no_flags():
    points = np.arange(34.0).reshape(1, 17, 2) * 5
    evaluator = Evaluator("keypoints")
    pose = {"labels": [1], "keypoints": points}
    evaluator.update([pose], [pose | {"scores": [1]}])
    assert evaluator.compute().map50_95 == pytest.approx(1)


def test_images_without_ids_are_numbered_on_arrival_and_never_taken_for_repeats():
    evaluator = Evaluator()
    miss = OUTPUT | {"boxes": [[50, 50, 60, 60]]}
    evaluator.update([TARGET | {"image_id": 0}, TARGET], [miss, OUTPUT])
    result = evaluator.merge(copy.copy(evaluator)).compute()
    assert list(result.truth.images.keys) == [0, 1, 2]
    # Tied scores rank as miss, hit, hit: precision 2/3 up to a recall of 2/3.
    assert result.map50 == pytest.approx(2 / 3 * 67 / 101)


def test_names_as_labels_and_as_image_ids():
    evaluator = Evaluator()
    nothing = {"boxes": [], "labels": [], "scores": []}
    evaluator.update(
        [TARGET | {"image_id": "b.jpg", "labels": ["cat"]}, TARGET | {"labels": ["horse"]}],
        [OUTPUT | {"labels": np.array(["cat"], object)}, nothing],
    )
    result = evaluator.compute()
    assert {name: round(each.ap50) for name, each in result.per_class.items()} == {
        "cat": 1,
        "horse": 0,
    }


def test_a_repeated_image_with_other_labels_is_refused():
    evaluator = Evaluator()
    evaluator.update([TARGET | {"image_id": 4}], [OUTPUT])
    evaluator.update([TARGET | {"image_id": np.array([4]), "iscrowd": [1]}], [OUTPUT])
    with pytest.raises(InputError, match="Image 4 was given twice, with different labels"):
        evaluator.compute()


def test_padding_with_other_predictions_gives_way_in_either_order():
    original, padded = Evaluator(), Evaluator()
    original.update([TARGET | {"image_id": 1}], [OUTPUT])
    padded.update(
        [TARGET | {"image_id": key} for key in (2, 1)], [OUTPUT, OUTPUT | {"labels": [2]}]
    )
    for first, second in ((original, padded), (padded, original)):
        with pytest.warns(InputWarning, match=r"Call reset\(\) between epochs"):
            assert copy.copy(first).merge(second).compute().map50 == pytest.approx(1)


def test_inputs_are_neither_changed_nor_kept():
    _, _, pairs = scene_of(0, "keypoints")
    own = copy.deepcopy(pairs)
    evaluator = fed(own, 1, task="keypoints")
    expected = evaluator.compute()
    np.testing.assert_equal(own, pairs)
    for image in (image for pair in own for image in pair):
        for value in image.values():
            if isinstance(value, np.ndarray):
                value[...] = 0
    assert_same_bits(evaluator.compute(), expected)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints", "obb"])
def test_reset_leaves_every_figure_undefined(task):
    evaluator = fed(scene_of(0, task)[2], task=task)
    evaluator.reset()
    evaluator.update([], [])
    with pytest.warns(InputWarning, match="No images"):
        result = evaluator.compute()
    assert all(map(math.isnan, result.metrics.values()))
    assert "mAP50" in str(result)


@pytest.mark.parametrize(
    "options",
    [
        {"task": "segm"},
        {"protocol": "lvis"},
        {"iou": 0.5},
        {"max_dets": None},
        {"min_score": 0},
        {"box_format": "xywh"},
        {"names": ["cat"]},
        {"class_agnostic": True},
    ],
)
def test_unlike_settings_are_not_merged(options):
    with pytest.raises(InputError, match="different settings"):
        Evaluator().merge(Evaluator(**options))


def test_other_spellings_of_one_setting_are_merged():
    left = Evaluator(iou="0.5", threads=1, classes=(1,), class_agnostic=False)
    right = Evaluator(iou=np.array([0.5]), protocol="coco", classes=iter([1]))
    right.update([TARGET], [OUTPUT])
    assert left.merge(right).compute().map50 == pytest.approx(1)


@pytest.mark.parametrize(
    ("target", "output", "message"),
    [
        (OUTPUT, TARGET, "Give targets first"),
        (TARGET, TARGET, r"outputs\[1\] has no 'scores'"),
        ({"boxes": []}, OUTPUT, r"targets\[1\] has no 'labels'"),
        (TARGET | {"labels": 1}, OUTPUT, "labels must be a list"),
        (TARGET | {"labels": [1.5]}, OUTPUT, "neither an integer nor a name"),
        (TARGET | {"labels": [None]}, OUTPUT, "it holds None"),
        (TARGET | {"boxes": [[5, 5, 2, 2]]}, OUTPUT, "row 0 has a box of negative size"),
        (TARGET | {"boxes": [[0, 0, 1]]}, OUTPUT, "boxes must have 4 numbers"),
        (TARGET | {"iscrowd": [0, 1]}, OUTPUT, r"shape \(2,\), for 1 label"),
        (TARGET | {"image_id": [1, 2]}, OUTPUT, "image_id must be an integer or a string"),
        (TARGET | {"image_id": 1}, OUTPUT | {"image_id": 2}, "in one order"),
        (TARGET | {"width": "wide"}, OUTPUT, "width cannot be 'wide'"),
        (TARGET | {"image_id": 9}, OUTPUT | {"scores": [np.nan]}, r"\(image 9\): row 0 has NaN"),
        (TARGET, OUTPUT | {"boxes": [[0, 0, np.inf, 1]]}, "infinite number in its boxes"),
        (TARGET, None, "a dict for each image, not a NoneType"),
    ],
)
def test_a_faulty_batch_is_refused_whole(target, output, message):
    evaluator = Evaluator()
    first = (target, output) if "first" in message else (TARGET, OUTPUT)
    with pytest.raises(InputError, match=message):
        evaluator.update([first[0], target], [first[1], output])
    assert evaluator.tables()[0].images.keys == []


def test_rows_that_only_add_up_over_the_batch_are_refused():
    boxes = [np.zeros((count, 4)) for count in (2, 0)]
    targets = [{"boxes": each, "labels": np.ones(1, int)} for each in boxes]
    with pytest.raises(InputError, match=r"targets\[0\]: boxes must have 4 numbers for each label"):
        Evaluator().update(targets, [OUTPUT] * 2)


def test_faults_in_shapes_names_and_lengths():
    with pytest.raises(InputError, match="targets for 2 images, but outputs for 1"):
        Evaluator().update([TARGET] * 2, [OUTPUT])
    with pytest.raises(InputError, match=r"targets\[0\] has no 'masks'"):
        Evaluator("segm").update([TARGET], [OUTPUT])
    with pytest.raises(InputError, match=r"shape \(N, K, 3\)"):
        Evaluator("keypoints").update([TARGET | {"keypoints": np.ones((1, 17, 4))}], [OUTPUT])
    with pytest.raises(InputError, match="box_format must be one of"):
        Evaluator(box_format="yxyx")
    with pytest.raises(InputError, match="image 0: row 0 has the label 1, but `names` names only"):
        fed([(TARGET, OUTPUT)], names=["cat"]).compute()
    masks = [{"masks": np.ones((1, side, side))} for side in (4, 8)]
    with pytest.raises(InputError, match="Resize masks"):
        fed([(TARGET | masks[0], OUTPUT | masks[1])], task="segm").compute()


class Tensor:
    """As a bfloat16 tensor with gradients on a GPU: NumPy can take it only after three steps."""

    def __init__(self, values, steps=frozenset({"detach", "cpu", "float"})):
        self.values, self.steps = np.array(values), steps

    def __len__(self):
        return len(self.values)

    def __getattr__(self, name):
        if name not in ("detach", "cpu", "float"):
            raise AttributeError(name)
        return lambda: Tensor(self.values, self.steps - {name})

    def is_floating_point(self):
        return True

    def element_size(self):
        return 2

    def numpy(self):
        assert not self.steps
        return self.values


def test_tensors_are_detached_moved_and_widened():
    pair = [{name: Tensor(value) for name, value in each.items()} for each in (TARGET, OUTPUT)]
    assert fed([pair]).compute().map50_95 == pytest.approx(0.7)


def test_torch_is_never_imported(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('imported')")
    code = (
        f"import detscore; e = detscore.Evaluator(); e.update([{TARGET}], [{OUTPUT}]); e.compute()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def with_other_rank(monkeypatch, other):
    def all_gather_object(values, own, group):
        values[:] = pickle.loads(pickle.dumps([own, other]))

    ranks = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_world_size=lambda group: 2,
        all_gather_object=all_gather_object,
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", ranks)


def test_compute_gathers_without_changing_the_local_images(monkeypatch):
    truth, found, pairs = scene_of(4, "bbox")
    own, other = (fed(each, names=truth["categories"]) for each in (pairs[:7], pairs[5:]))
    with_other_rank(monkeypatch, other)
    assert_same_bits(own.compute(), evaluate(truth, found))
    assert len(own.compute(gather=False).truth.images) == 7


def test_ranks_without_image_ids_are_warned_of_padding(monkeypatch):
    with_other_rank(monkeypatch, fed([(TARGET, OUTPUT)]))
    with pytest.warns(InputWarning, match="count twice"):
        assert fed([]).compute().map50 == pytest.approx(1)


def test_evaluate_takes_what_update_takes():
    """The IoU is 0.8, which passes 7 of the 10 thresholds."""
    result = evaluate([TARGET], [OUTPUT], names={1: "cat"})
    assert result.per_class["cat"].ap50_95 == pytest.approx(0.7)


def test_evaluate_takes_the_richest_shape_of_image_dicts():
    """Masks of 20 and 11 pixels have an IoU of 0.55, which passes 2 thresholds."""
    pixels = np.arange(100).reshape(1, 10, 10)
    sides = [TARGET | {"masks": pixels < 20}], [OUTPUT | {"masks": pixels < 11}]
    assert evaluate(*sides).map50_95 == pytest.approx(0.2)
    assert evaluate(*sides, task="bbox").map50_95 == pytest.approx(0.7)


def test_an_empty_dict_is_an_image_with_nothing():
    evaluator = Evaluator()
    evaluator.update([TARGET, TARGET, {}], [OUTPUT, {}, OUTPUT])
    point = evaluator.compute().operating_point
    assert (point.tp, point.fp, point.fn) == (1, 1, 1)


@pytest.mark.parametrize("first", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("later", [np.float32, np.float64])
def test_keypoints_keep_every_digit_in_any_mix_of_types(first, later):
    points = np.random.default_rng(0).uniform(1, 99, (3, 1, 17, 3))
    given = [points[0].round(2).astype(first), points[1].round(2).astype(later)]
    given.append(points[2].astype(later))
    for count in (1, 2, 3):
        evaluator = Evaluator("keypoints")
        for pose in given[:count]:
            evaluator.update([TARGET | {"keypoints": pose}], [OUTPUT | {"keypoints": pose}])
        result = evaluator.compute()
        expected = [value for pose in given[:count] for value in pose.ravel().tolist()]
        assert result.predictions.keypoints.packed().tolist() == expected
        assert result.matches.overlap.tolist() == [1] * count


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64, ">f8"])
@pytest.mark.parametrize("field", ["boxes", "scores"])
def test_arrays_of_any_float_type_are_checked_for_nan(kind, field):
    sound = {name: np.array(values, kind) for name, values in OUTPUT.items()}
    faulty = copy.deepcopy(sound)
    faulty[field].flat[-1] = np.nan
    evaluator = Evaluator()
    with pytest.raises(InputError, match=rf"outputs\[1\]: row 0 has NaN .* its {field}"):
        evaluator.update([TARGET, TARGET], [sound, faulty])
    evaluator.update([TARGET], [sound])
    sound["boxes"][:] = 0
    assert evaluator.compute().map50_95 == pytest.approx(0.7)
