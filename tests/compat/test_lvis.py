"""The LVIS classes against lvis, and faster-coco-eval's names against that package."""

import copy
import importlib
import pickle
import sys
from unittest.mock import MagicMock

import faster_coco_eval
import numpy as np
import pytest
from faster_coco_eval.core import mask as faster_mask

from detscore import InputError, compat
from detscore.compat import faster
from support.drop_in import assert_same
from support.scenes import HEIGHT, WIDTH, random_scene, write


@pytest.fixture
def both(monkeypatch):
    """Runs a caller on each. lvis needs `np.float`, and imports drawing libraries."""
    monkeypatch.setattr(np, "float", float, raising=False)
    monkeypatch.setitem(sys.modules, "lvis.vis", MagicMock())
    return lambda caller: assert_same(caller(compat), caller(importlib.import_module("lvis")))


def federated_scene(seed, task):
    (truth, found), rng = random_scene(seed, task), np.random.default_rng(seed)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    for image in truth["images"]:
        own = {one["category_id"] for one in truth["annotations"] if one["image_id"] == image["id"]}
        image["neg_category_ids"] = [key for key in {1, 2, 3} - own if rng.random() < 0.5]
        image["not_exhaustive_category_ids"] = [key for key in own if rng.random() < 0.3]
    return truth, found


def lvis_paths(tmp_path, seed, task):
    truth, found = federated_scene(seed, task)
    truth["annotations"][0]["area"], truth["annotations"][1]["ignore"] = 0, 1
    if task == "bbox":
        found[0]["bbox"][2] = 0
    return str(write(tmp_path / "truth.json", truth)), str(write(tmp_path / "found.json", found))


def arrays(evaluator):
    names = "counts", "precision", "recall", "dt_pointers"
    for by_area in evaluator.eval["dt_pointers"].values():
        # lvis' ids turn into floats where an image has objects and no detections.
        for cell in filter(None, by_area.values()):
            cell["dt_ids"] = cell["dt_ids"].astype(int)
    return dict(evaluator.get_results()), {name: evaluator.eval[name] for name in names}


@pytest.mark.filterwarnings("ignore:The 'warn' method")
@pytest.mark.parametrize("task", ["bbox", "segm"])
@pytest.mark.parametrize("cap", [-1, 7])
@pytest.mark.parametrize("route", ["at once", "touched", "from records", "step by step"])
def test_lvis_evaluation(both, route, cap, task, tmp_path, capsys):
    truth, found = lvis_paths(tmp_path, cap + 1, task)

    def caller(api):
        class Stepwise(api.LVISEval):
            def compute_iou(self, img_id, cat_id):
                return super().compute_iou(img_id, cat_id)

        labels = api.LVIS(truth)
        results = api.LVISResults(labels, found, max_dets=cap)
        if route == "touched":
            assert labels.anns
            assert results.anns
        evaluator = (Stepwise if route == "step by step" else api.LVISEval)(labels, results, task)
        evaluator.evaluate()
        if route == "from records":
            evaluator.eval_imgs = list(evaluator.eval_imgs)
        evaluator.accumulate()
        evaluator.summarize()
        evaluator.print_results()
        assert evaluator.results["AP"] > 0
        return arrays(evaluator), evaluator.eval_imgs, evaluator.ious, capsys.readouterr().out

    both(caller)


@pytest.mark.filterwarnings("ignore:The 'warn' method")
def test_lvis_queries_and_edited_params(both, tmp_path):
    truth, _ = lvis_paths(tmp_path, 3, "segm")

    def caller(api):
        evaluator = api.LVISEval(truth, federated_scene(3, "segm")[1], "bbox")
        labels, params = evaluator.lvis_gt, evaluator.params
        params.cat_ids, params.img_ids, params.max_dets = [3, 1], params.img_ids[2:], 100
        read = [
            labels.get_img_ids(),
            labels.get_cat_ids(),
            labels.get_ann_ids(params.img_ids, [1, 2], [100, 5000]),
            labels.ann_to_mask(labels.load_anns([3])[0]),
            copy.deepcopy([labels.load_cats(None), labels.load_imgs(params.img_ids)]),
            copy.deepcopy([dict(labels.img_ann_map), dict(labels.cat_img_map)]),
            [each["id"] for each in evaluator.lvis_dt.get_top_results(params.img_ids[0], 0.3)],
        ]
        evaluator.run()
        return read, arrays(evaluator)

    both(caller)


def test_lvis_data_sets_with_methods_of_their_own(both, tmp_path):
    truth, found = lvis_paths(tmp_path, 4, "bbox")

    def caller(api):
        class Sparse(api.LVIS):
            def load_anns(self, ids=None):
                return super().load_anns(ids)[::2]

        class Halved(api.LVISResults):
            def limit_dets_per_image(self, anns, max_dets):
                return super().limit_dets_per_image(anns, max_dets // 2)

        evaluator = api.LVISEval(Sparse(truth), Halved(truth, found, 8), "bbox")
        evaluator.run()
        return arrays(evaluator)

    both(caller)


def test_a_pickled_lvis_evaluator_keeps_its_arrays(tmp_path):
    evaluator = compat.LVISEval(*lvis_paths(tmp_path, 4, "segm"))
    evaluator.run()
    assert_same(arrays(pickle.loads(pickle.dumps(evaluator))), arrays(evaluator))


def test_lvis_without_results_or_classes(tmp_path):
    evaluator = compat.LVISEval(lvis_paths(tmp_path, 0, "bbox")[0], [], "bbox")
    evaluator.run()
    assert evaluator.results["AP"] == 0
    evaluator.params.use_cats = 0
    with pytest.raises(InputError, match="use_cats"):
        evaluator.run()


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("bbox", {}),
        ("bbox", {"lvis_style": True}),
        ("bbox", {"ranges": {"tiny": [0, 500], "rest": [500, 1e10]}}),
        ("segm", {"lvis_style": True}),
        ("boundary", {}),
        ("keypoints", {"kpt_oks_sigmas": [0.05] * 17}),
    ],
)
@pytest.mark.parametrize("from_paths", [False, True])
def test_ultralytics(task, options, from_paths, tmp_path):
    truth, found = federated_scene(5, task)
    for annotation in truth["annotations"]:
        annotation["id"] += 2**33
    for image in truth["images"] if task == "bbox" else ():
        del image["width"], image["height"]
    paths = write(tmp_path / "truth.json", truth), write(tmp_path / "found.json", found)

    def caller(api):
        given, lines = paths if from_paths else copy.deepcopy((truth, found)), []
        labels = api.COCO(given[0])
        evaluator = api.COCOeval_faster(
            labels, labels.loadRes(given[1]), iouType=task, print_function=lines.append, **options
        )
        evaluator.params.imgIds = labels.getImgIds()[1:]
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
        summary = [line for line in lines if "Average" in line]
        named = evaluator.stats_as_dict
        return list(named), np.array([*named.values()]), evaluator.stats, summary

    assert_same(caller(faster), caller(faster_coco_eval), atol=1e-12)


def test_ultralytics_masks():
    for annotation in random_scene(5, "segm")[0]["annotations"]:
        ours, theirs = (
            module.decode(module.segmToRle(annotation["segmentation"], WIDTH, HEIGHT))
            for module in (compat.mask, faster_mask)
        )
        assert_same(ours, theirs)


def test_options_of_faster_coco_eval_that_are_not_honoured():
    with pytest.raises(NotImplementedError, match="extra_calc"):
        faster.COCOeval_faster(extra_calc=True)
    with pytest.raises(InputError, match="keypoints_crowd"):
        faster.COCOeval_faster(iouType="keypoints_crowd")
