"""The fast tally against the plain path, and weights against outright copies of images."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from detscore import PROTOCOLS, evaluate
from detscore.analysis.statistics.bootstrap import Resampling, bootstrap, image_weights
from detscore.api.evaluation import score_tables
from detscore.scoring.curves import curves
from detscore.scoring.resampling import Resampler
from support.oriented import oriented_scene, tables_of
from support.reference import pycocotools_eval, undefined_as_nan
from support.scenes import random_scene

FEW = Resampling(20, seed=3)


def assert_equals_plain_path(result):
    rng, classes = np.random.default_rng(0), len(result.truth.classes)
    weights = rng.choice([0, 0, 1, 1, 2, 4, 5, 11], (6, len(result.truth.images))).astype(np.int32)
    weights[0] = 0
    fast, with_ap = Resampler(result).figures(weights), 1 + len(result.protocol.size_ranges)
    assert np.nanmax(fast.ap) > 0
    for index, row in enumerate(weights.astype(np.int64)):
        plain = curves(
            result.scene, result.outcomes, result.ranked, result.workers, image_weights=row
        )
        own = slice(index * classes, (index + 1) * classes)
        assert_array_equal(fast.ap[own, :with_ap], plain.ap[:, :with_ap])
        assert_array_equal(fast.recall[own], plain.recall)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints", "boundary", "obb"])
def test_the_fast_tally_gives_the_bits_of_the_plain_path(task, protocol):
    drawn = "segm" if task == "boundary" else task
    tables = tables_of(*(oriented_scene(1) if task == "obb" else random_scene(1, drawn)))
    assert_equals_plain_path(score_tables(*tables, {"task": task, "protocol": protocol}))


@pytest.mark.parametrize(
    "options", [{"iou": "0.1:0.9:0.01"}, {"max_dets": 2}, {"class_agnostic": True}]
)
def test_views_that_span_words_and_caps_that_cut(options):
    assert_equals_plain_path(evaluate(*random_scene(2, images=30), **options))


def copied(truth, found, weights):
    """Each image as many times as its weight, under new ids."""
    images = sorted(truth["images"], key=lambda image: image["id"])
    copies = list(enumerate(np.repeat(images, weights), 1))

    def of_copies(records):
        pairs = (
            (key, each)
            for key, image in copies
            for each in records
            if each["image_id"] == image["id"]
        )
        return [{**each, "image_id": key, "id": at} for at, (key, each) in enumerate(pairs, 1)]

    listing = [{**image, "id": key, "file_name": f"{key}.jpg"} for key, image in copies]
    labels = {**truth, "images": listing, "annotations": of_copies(truth["annotations"])}
    return labels, of_copies(found)


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_a_resample_is_what_pycocotools_gives_for_the_copied_images(task):
    scene = random_scene(4, task, ties=False)
    result = evaluate(*scene, task=task)
    resampled = bootstrap(result, FEW).metrics.resampled
    for weights, figures in zip(image_weights(result, FEW, 0)[:3], resampled, strict=False):
        assert weights.max() > 1
        stats = pycocotools_eval(*copied(*scene, weights), task).stats
        assert_allclose(figures, undefined_as_nan(stats), rtol=0, atol=1e-12)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_metric_and_class_of_a_resample_is_that_of_the_copied_images(protocol):
    truth, found = random_scene(5, "keypoints" if protocol == "crowdpose" else "bbox", ties=False)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    for at, image in enumerate(truth["images"]):
        image["crowdIndex"] = at / 11
    result = evaluate(truth, found, protocol=protocol)
    drawn = bootstrap(result, FEW)
    expected = evaluate(*copied(truth, found, image_weights(result, FEW, 0)[7]), protocol=protocol)
    assert drawn.metrics.names == list(expected.metrics)
    assert_allclose(drawn.metrics.resampled[7], list(expected.metrics.values()), atol=1e-12)
    by_class = drawn.per_class["AP50"]
    assert_allclose(by_class.resampled[7], [expected.per_class[n].ap50 for n in by_class.names])


def test_only_the_chosen_images_are_drawn():
    truth, found = random_scene(0)
    result = evaluate(truth, found, only_images=[image["id"] for image in truth["images"][:5]])
    weights = image_weights(result, FEW, 0)
    assert_array_equal(weights.any(axis=0), result.selection.images)
    assert (weights.sum(axis=1) == 5).all()
