import pytest

from detscore import InputError, evaluate
from support.reference import pycocotools_eval, undefined_as_nan
from support.scenes import random_scene

# In the order of pycocotools' `stats`.
ENDINGS = ("", "_50", "_75", "_s", "_m", "_l")
POSE_ENDINGS = ("", " .5", " .75", " (M)", " (L)")
NAMES = [
    ("bbox", "mmdetection", [f"coco/bbox_mAP{end}" for end in ENDINGS]),
    ("segm", "mmdetection", [f"coco/segm_mAP{end}" for end in ENDINGS]),
    ("keypoints", "mmdetection", [f"coco/{k}{end}" for k in ("AP", "AR") for end in POSE_ENDINGS]),
    ("segm", "detectron2", [f"segm/AP{end[1:]}" for end in ENDINGS]),
    ("keypoints", "detectron2", [f"keypoints/AP{end}" for end in ("", "50", "75", "m", "l")]),
    (
        "bbox",
        "torchmetrics",
        [
            *("map", "map_50", "map_75", "map_small", "map_medium", "map_large"),
            *("mar_1", "mar_10", "mar_100", "mar_small", "mar_medium", "mar_large"),
        ],
    ),
]


@pytest.mark.parametrize(("task", "style", "names"), NAMES)
def test_each_name_holds_its_figure(task, style, names):
    scene = random_scene(0, task)
    stats = undefined_as_nan(pycocotools_eval(*scene, task).stats)
    expected = dict(zip(names, stats * (100 if style == "detectron2" else 1), strict=False))
    logged = evaluate(*scene).as_dict(style=style)
    assert logged == pytest.approx(expected, nan_ok=True)
    assert set(map(type, logged.values())) == {float}


def test_ultralytics_names():
    result = evaluate(*random_scene(0))
    assert result.as_dict("ultralytics") == {
        "metrics/precision(B)": result.operating_point.precision,
        "metrics/recall(B)": result.operating_point.recall,
        "metrics/mAP50(B)": result.map50,
        "metrics/mAP50-95(B)": result.map50_95,
        "fitness": result.map50_95,
    }
    assert "metrics/mAP50(P)" in evaluate(*random_scene(0, "keypoints")).as_dict("ultralytics")


def test_own_names_with_a_prefix_and_classes():
    result = evaluate(*random_scene(0), iou=0.5)
    assert result.as_dict() == result.metrics
    logged = result.as_dict(prefix="val/", per_class=True)
    assert logged["val/mAP50"] == result.map50
    assert logged["val/AP50/class 1"] == result.per_class["class 1"].ap50


def test_a_figure_that_was_not_computed_is_left_out():
    result = evaluate(*random_scene(0), iou=0.5)
    assert "metrics/mAP50-95(B)" not in result.as_dict("ultralytics")
    assert "bbox/AP" not in result.as_dict("detectron2")


def test_an_unknown_style_is_refused():
    with pytest.raises(InputError, match="style must be one of"):
        evaluate(*random_scene(0)).as_dict("keras")


def test_fitness_follows_the_protocol():
    result = evaluate(*random_scene(0), protocol="yolov5")
    expected = 0.1 * result.map50 + 0.9 * result.map50_95
    assert result.as_dict("ultralytics")["fitness"] == pytest.approx(expected)


def test_voc_figures_do_not_go_by_cocos_names():
    result = evaluate(*random_scene(0), protocol="voc")
    names = "pascal_voc/mAP", "pascal_voc/AP50"
    assert result.as_dict("mmdetection") == dict.fromkeys(names, result.map50)
