"""What each framework does with pycocotools, done to both it and `detscore.compat`."""

import copy
import pickle
from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from support.drop_in import (
    assert_same_on_both,
    evaluator_of,
    figures,
    finished,
    indexed,
    summarized,
)
from support.scenes import HEIGHT, WIDTH, random_scene, write

TASKS = ["bbox", "segm", "keypoints"]


def from_bitmaps(api, found, shape=(HEIGHT, WIDTH, 1)):
    """Masks as a model's own pixels would be encoded, with bytes for `counts`."""
    found = copy.deepcopy(found)
    for each in found:
        if "segmentation" in each:
            encoded = api.mask.encode(api.mask.decode(each["segmentation"]).reshape(shape))
            each["segmentation"] = encoded[0] if len(shape) == 3 else encoded
    return found


def whole_step(evaluator):
    evaluator.evaluate()
    return evaluator.evalImgs


def own_step(evaluator):
    params = evaluator.params
    assert params.useSegm is None
    params.imgIds, params.catIds = list(np.unique(params.imgIds)), list(np.unique(params.catIds))
    evaluator._prepare()
    overlaps = evaluator.computeOks if params.iouType == "keypoints" else evaluator.computeIoU
    evaluator.ious = {cell: overlaps(*cell) for cell in product(params.imgIds, params.catIds)}
    evaluator._paramsEval = copy.deepcopy(params)
    return [
        evaluator.evaluateImg(image, label, bounds, params.maxDets[-1])
        for label, bounds, image in product(params.catIds, params.areaRng, params.imgIds)
    ]


def unbound_load(api, labels, results):
    return api.COCO.loadRes(labels, results)


def hand_made_load(api, labels, results):
    loaded = api.COCO()
    loaded.dataset["images"] = list(labels.dataset["images"])
    assert {each["image_id"] for each in results} <= set(labels.getImgIds())
    loaded.dataset["annotations"] = results
    of_image, of_class = defaultdict(list), defaultdict(list)
    for number, each in enumerate(results, 1):
        if "segmentation" in each:
            each["area"] = api.mask.area(each["segmentation"])
            each["bbox"] = api.mask.toBbox(each["segmentation"])
        else:
            each.setdefault("bbox", [0, 0, 50, 50])
            each["area"] = each["bbox"][2] * each["bbox"][3]
        each.update(id=number, iscrowd=0)
        of_image[each["image_id"]].append(each)
        of_class[each["category_id"]].append(each["image_id"])
    loaded.anns = {each["id"]: each for each in results}
    loaded.imgs, loaded.cats = dict(labels.imgs), dict(labels.cats)
    loaded.imgToAnns, loaded.catToImgs = of_image, of_class
    return loaded


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("step", "load"),
    [(whole_step, unbound_load), (own_step, unbound_load), (own_step, hand_made_load)],
    ids=["torchvision", "DETR", "older torchvision"],
)
def test_batches_gathered_from_two_processes(step, load, task, tmp_path):
    truth, found = random_scene(11, task)
    path = write(tmp_path / "truth.json", truth)
    keys = np.array([image["id"] for image in truth["images"]])
    # The last batch is padded with an image that the other process has too.
    shards = [keys[0:3], keys[3:6]], [keys[6:9], keys[9:11], keys[[11, 0]]]
    found = [each for each in found if each["image_id"] not in keys[9:11]]

    def process(api, batches):
        labels = copy.deepcopy(api.COCO(str(path)))
        evaluator, sent = api.COCOeval(labels, iouType=task), []
        for batch in batches:
            results = from_bitmaps(api, [each for each in found if each["image_id"] in batch])
            evaluator.cocoDt = load(api, labels, results) if results else api.COCO()
            evaluator.params.imgIds = list(batch)
            records = np.asarray(step(evaluator))
            images = evaluator.params.imgIds
            sent.append((images, records.reshape(-1, len(evaluator.params.areaRng), len(images))))
        return evaluator, pickle.dumps(sent)

    def caller(api):
        (evaluator, first), (_, second) = (process(api, batches) for batches in shards)
        images, records = zip(*pickle.loads(first), *pickle.loads(second), strict=True)
        images, places = np.unique(np.concatenate(images), return_index=True)
        evaluator.evalImgs = list(np.concatenate(records, axis=2)[..., places].flatten())
        evaluator.params.imgIds = list(images)
        evaluator._paramsEval = copy.deepcopy(evaluator.params)
        return figures(summarized(evaluator)), evaluator.evalImgs

    assert assert_same_on_both(caller)[0]["stats"][0] > 0


@pytest.mark.parametrize("task", TASKS)
def test_detectron2(task, tmp_path):
    truth, found = random_scene(12, task)
    path = write(tmp_path / "truth.json", truth)

    def caller(api):
        labels = api.COCO(str(path))
        assert "annotations" in labels.dataset
        some = sorted(labels.imgs)[:9]
        objects = copy.deepcopy(labels.loadAnns(labels.getAnnIds(imgIds=some[0])))
        evaluator = api.COCOeval(labels, labels.loadRes(from_bitmaps(api, found)), task)
        evaluator.params.imgIds = some
        if task == "keypoints":
            evaluator.params.kpt_oks_sigmas = np.linspace(0.02, 0.1, 17)
        else:
            evaluator.params.maxDets = [1, 3, 100]
        return figures(finished(evaluator)), objects, len(labels.anns)

    assert_same_on_both(caller)


@pytest.mark.parametrize("task", TASKS)
def test_detectron2_with_a_matcher_of_its_own(task):
    def caller(api):
        class Compiled(api.COCOeval):
            def evaluate(self):
                self._prepare()
                overlaps = self.computeOks if task == "keypoints" else self.computeIoU
                cells = list(product(self.params.imgIds, self.params.catIds))
                self.ious = {cell: overlaps(*cell) for cell in cells}
                fields = "id", "area", "score", "iscrowd", "ignore"
                self.handed_over = [
                    [float(each.get(field, 0)) for field in fields]
                    for cell in cells
                    for each in self._gts[cell] + self._dts[cell]
                ]
                self._paramsEval = copy.deepcopy(self.params)

            def accumulate(self):
                rng, params = np.random.default_rng(0), self._paramsEval
                shape = len(params.catIds), len(params.areaRng), len(params.maxDets)
                self.eval = {
                    "precision": rng.random((10, 101, *shape)),
                    "recall": rng.random((10, *shape)),
                }

        evaluator = finished(evaluator_of(api, *random_scene(13, task), task, Compiled))
        return evaluator.stats, evaluator.ious, evaluator.handed_over

    assert_same_on_both(caller, atol=1e-15 * (task == "keypoints"))


def test_detectron2_with_a_summary_of_its_own():
    def caller(api):
        class LargestCap(api.COCOeval):
            def summarize(self):
                assert self.eval
                precision = self.eval["precision"][np.where(self.params.iouThrs == 0.5)[0]]
                self.stats = precision[precision[..., -1] > -1].mean(axis=0)

        scene = random_scene(14)
        return figures(finished(evaluator_of(api, *scene, "bbox", LargestCap, maxDets=[1, 2, 500])))

    assert_same_on_both(caller)


def test_detectron2_with_rotated_boxes(tmp_path):
    truth, found = random_scene(15)
    for row, each in enumerate(truth["annotations"] + found):
        each["bbox"] = [*each["bbox"], 10 * (row % 4)]
    paths = write(tmp_path / "truth.json", truth), write(tmp_path / "found.json", found)

    def caller(api):
        class Rotated(api.COCOeval):
            def computeIoU(self, imgId, catId):
                ranked = sorted(self._dts[imgId, catId], key=lambda each: -each["score"])
                sides = ranked, self._gts[imgId, catId]
                if not all(sides):
                    return []
                left, right = (np.array([each["bbox"] for each in side], float) for side in sides)
                upright = api.mask.iou(left[:, :4], right[:, :4], [0] * len(right))
                return (upright * np.cos(np.radians(left[:, 4:] - right[:, 4]))).astype(np.float32)

        evaluator = finished(evaluator_of(api, *paths, "bbox", Rotated))
        return figures(evaluator), evaluator.evalImgs

    assert assert_same_on_both(caller)[0]["stats"][0] > 0


@pytest.mark.parametrize(("task", "by_class"), [("bbox", 1), ("bbox", 0), ("segm", 1)])
def test_mmdetection(task, by_class, tmp_path):
    truth, found = random_scene(16, task)
    paths = write(tmp_path / "truth.json", truth), write(tmp_path / "found.json", found)

    def caller(api):
        class SnakeCase(api.COCO):
            def __init__(self, annotation_file=None):
                super().__init__(annotation_file=annotation_file)
                self.img_ann_map, self.cat_img_map = self.imgToAnns, self.catToImgs

        labels = SnakeCase(str(paths[0]))
        labels.cats = dict(sorted(labels.cats.items(), reverse=True))
        labels.dataset["categories"] = list(labels.cats.values())
        classes, images = labels.getCatIds(["class 0", "class 2"], [], []), labels.getImgIds([], [])
        read = [
            labels.loadAnns(labels.getAnnIds([images[1]], [], [], None)),
            labels.loadCats(classes),
            labels.loadImgs(images[:2]),
            dict(labels.cat_img_map),
        ]
        read = copy.deepcopy(read)
        evaluator = api.COCOeval(labels, labels.loadRes(str(paths[1])), task)
        evaluator.params.catIds, evaluator.params.imgIds = classes, images
        evaluator.params.iouThrs, evaluator.params.useCats = np.linspace(0.5, 0.95, 10), by_class
        evaluator.params.maxDets = [100, 300, 1000]
        return figures(finished(evaluator)), read

    assert_same_on_both(caller)


def test_mmdetection_panoptic_index(tmp_path):
    segments = [{"image_id": 1, "segments_info": [{"id": 7, "category_id": 1}]}]
    dataset = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": segments}
    path = write(tmp_path / "panoptic.json", dataset)

    def caller(api):
        class Panoptic(api.COCO):
            def createIndex(self):
                records = self.dataset["annotations"]
                self.anns = {each["id"]: each for one in records for each in one["segments_info"]}
                self.imgs = {image["id"]: image for image in self.dataset["images"]}

        labels = Panoptic(str(path))
        return labels.loadAnns(7), labels.getImgIds(), labels.getCatIds()

    assert assert_same_on_both(caller) == ([{"id": 7, "category_id": 1}], [1], [1])


def test_mmdetection_in_several_processes():
    def caller(api):
        class ByClass(api.COCOeval):
            def _prepare(self):
                self._gts, self._dts = defaultdict(list), defaultdict(list)
                for source, cells in ((self.cocoGt, self._gts), (self.cocoDt, self._dts)):
                    for each in source.dataset["annotations"]:
                        each["ignore"] = each["iscrowd"] or each["bbox"][3] < 20
                        cells[each["image_id"], each["category_id"]].append(each)
                self.evalImgs, self.eval = defaultdict(list), {}

            def evaluate(self):
                params, shares = self.params, []
                for classes in (params.catIds[:2], params.catIds[2:]):
                    worker = copy.deepcopy(self)
                    worker._prepare()
                    cells = product(classes, params.areaRng, params.imgIds)
                    shares += [worker.evaluateImg(i, c, bounds, 100) for c, bounds, i in cells]
                self.evalImgs, self._paramsEval = shares, copy.deepcopy(params)

            def evaluateImg(self, imgId, catId, aRng, maxDet):
                self.ious = {(imgId, catId): self.computeIoU(imgId, catId)}
                record = super().evaluateImg(imgId, catId, aRng, maxDet)
                kept = "dtMatches", "dtScores", "gtIgnore", "dtIgnore"
                return record and {key: record[key] for key in kept}

            def summarize(self):
                self.stats = self.eval["recall"].max(axis=1)

        return figures(finished(evaluator_of(api, *random_scene(17), "bbox", ByClass)))

    assert_same_on_both(caller)


@pytest.mark.parametrize("task", ["bbox", "segm"])
def test_torchmetrics(task):
    truth, found = random_scene(18, task)

    def caller(api):
        labels = indexed(api, truth)
        results = [
            {**each, "id": number, "area": 0, "iscrowd": 0}
            for number, each in enumerate(from_bitmaps(api, found, (HEIGHT, WIDTH)), 1)
        ]
        for each in labels.dataset["annotations"] if task == "segm" else ():
            each["segmentation"] = api.mask.encode(labels.annToMask(each))
            each["segmentation"]["size"] = HEIGHT, WIDTH
            del each["bbox"]
        results = indexed(api, {**truth, "annotations": results})
        for each in results.dataset["annotations"]:
            is_mask = task == "segm"
            each["area"] = api.mask.area(each["segmentation"]) if is_mask else 3 * each["bbox"][2]
        evaluator = api.COCOeval(labels, results, iouType=task)
        params = evaluator.params
        params.iouThrs = np.linspace(0.5, 0.95, 10, dtype=np.float32).astype(np.float64)
        params.recThrs = np.linspace(0, 1, 101, dtype=np.float32).astype(np.float64)
        params.maxDets = [1, 10, 100]
        read = [figures(finished(evaluator)), evaluator.ious, len(results.imgs)]
        for label in (1, 2, 3, 4):
            params.catIds = [label]
            read.append(finished(evaluator).stats)
        return read

    assert_same_on_both(caller)


def test_a_patch_on_the_class_the_data_set_or_the_mask_module_is_honoured(monkeypatch):
    def caller(api):
        def stats(evaluator):
            return finished(evaluator).stats.tolist()

        scene, plain_iou = random_scene(19), api.mask.iou
        read, narrowed = [stats(evaluator_of(api, *scene))], evaluator_of(api, *scene)
        narrowed.cocoGt.loadAnns = lambda ids: [narrowed.cocoGt.anns[key] for key in ids[::2]]
        read.append(stats(narrowed))
        monkeypatch.setattr(api.mask, "iou", lambda *sides: np.square(plain_iou(*sides)))
        read.append(stats(evaluator_of(api, *scene)))
        monkeypatch.setattr(api.COCOeval, "computeIoU", lambda *_: [])
        return [*read, stats(evaluator_of(api, *scene))]

    assert len({each[0] for each in assert_same_on_both(caller)}) == 4
