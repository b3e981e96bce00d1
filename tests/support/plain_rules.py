"""Each benchmark's rule in slow, plain Python that shares nothing with the engine.

Objects and predictions are COCO records; an oriented one also has `corners`.
"""

import math

import numpy as np
import shapely

SINGLE = np.float32
SIGMAS = np.array([26, 25, 25, 35, 35, 79, 79, 72, 72, 62, 62, 107, 107, 87, 87, 89, 89]) / 1000


def box_overlap(found, true, extra=0, region=False):
    (x, y, w, h), (tx, ty, tw, th) = found["bbox"], true["bbox"]
    across = min(x + w, tx + tw) - max(x, tx) + extra
    down = min(y + h, ty + th) - max(y, ty) + extra
    shared, area = max(across, 0) * max(down, 0), (w + extra) * (h + extra)
    return shared and shared / (area if region else area + (tw + extra) * (th + extra) - shared)


def pixel_overlap(found, true):
    return box_overlap(found, true, extra=1)


def single_overlap(found, true):
    one, other = (SINGLE([x, y, x + w, y + h]) for x, y, w, h in (found["bbox"], true["bbox"]))
    sides = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
    shared = sides.clip(0).prod()
    areas = (other[2:] - other[:2]).prod() + (one[2:] - one[:2]).prod()
    return shared / (areas - shared + SINGLE(1e-7))


def polygon_overlap(found, true):
    one, other = (shapely.make_valid(shapely.Polygon(each["corners"])) for each in (found, true))
    shared = one.area and other.area and one.intersection(other).area
    return shared and shared / (one.area + other.area - shared)


def pose_overlap(found, true):
    points, labelled = (SINGLE(each["keypoints"]).reshape(-1, 3) for each in (found, true))
    sigmas = SINGLE(SIGMAS if len(points) == 17 else [1 / len(points)] * len(points))
    area = SINGLE(0.53 * true["bbox"][2] * true["bbox"][3])
    squares = ((points[:, :2] - labelled[:, :2]) ** 2).sum(axis=1)
    errors = squares / ((2 * sigmas) ** 2 * (area + SINGLE(1e-7)) * 2)
    seen = labelled[:, 2] != 0
    return np.exp(-errors)[seen].sum() / SINGLE(seen.sum() + 1e-7)


def gaussian_overlap(found, true):
    """From `rectangle`: the centre, the sides and the angle."""

    def covariance(width, height, angle):
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        return turn @ np.diag([width**2 / 12, height**2 / 12]) @ turn.T

    one, other = covariance(*found["rectangle"][2:]), covariance(*true["rectangle"][2:])
    gap, det = np.subtract(found["rectangle"][:2], true["rectangle"][:2]), np.linalg.det
    distance = gap @ np.linalg.solve(one + other, gap) / 4
    distance += (
        math.log(det(one + other) / (4 * math.sqrt(det(one) * det(other)) + 1e-7) + 1e-7) / 2
    )
    return 1 - math.sqrt(1 - math.exp(-min(max(distance, 1e-7), 100)) + 1e-7)


def _by_class(objects, predictions):
    """Each class with its objects, and its predictions by score, image and input order."""
    ranked = sorted(predictions, key=lambda each: (-each["score"], each["image_id"]))
    for label in sorted({each["category_id"] for each in objects}):
        yield label, *([e for e in side if e["category_id"] == label] for side in (objects, ranked))


def _best(found, objects, overlap):
    """The first of the objects in its image that it overlaps most."""
    pairs = [(overlap(found, o), id(o), o) for o in objects if o["image_id"] == found["image_id"]]
    return max(pairs, key=lambda pair: pair[0], default=(-1, None, None))


def _curve(hits, total):
    found = np.cumsum(hits)
    return found / total, found / np.arange(1, len(hits) + 1)


def _envelope(precision):
    return np.maximum.accumulate(precision[::-1])[::-1]


def eleven_points(hits, total):
    recall, precision = _curve(hits, total)
    return sum(precision[recall >= step * 0.1].max(initial=0) / 11 for step in range(11))


def all_points(hits, total):
    recall, precision = _curve(hits, total)
    return (np.diff(recall, prepend=0) * _envelope(precision)).sum()


def trapezoid(hits, total, drops):
    if not len(hits):
        return 0
    recall, precision = _curve(hits, total)
    recall = np.array([0, *recall, *[recall[-1]] * drops, 1])
    precision = np.array([1, *precision, *[0] * drops, 0])
    heights = np.interp(np.linspace(0, 1, 101), recall, _envelope(precision))
    return (heights[1:] + heights[:-1]).sum() / 200


def voc(objects, predictions, integrate, overlap=pixel_overlap, strict=False):
    """AP by class."""
    ap = {}
    for label, own, ranked in _by_class(objects, predictions):
        claimed, hits = set(), []
        for found in ranked:
            value, key, best = _best(found, own, overlap)
            if value < 0.5 or (strict and value == 0.5):
                hits.append(False)
            elif not best.get("difficult"):
                hits.append(key not in claimed)
                claimed.add(key)
        if total := sum(not each.get("difficult") for each in own):
            ap[label] = integrate(hits, total)
    return ap


def open_images(objects, predictions, verified):
    """AP by class. `verified` holds the pairs of an image and a class that were looked for."""
    looked_for = {*verified, *((each["image_id"], each["category_id"]) for each in objects)}
    kept = [
        each
        for each in predictions
        if (each["image_id"], each["category_id"]) in looked_for
        and min(each["bbox"][2:]) > 0
        and each["score"] > -10
    ]
    ap = {}
    for label, own, ranked in _by_class(objects, kept):
        singles, groups = ([each for each in own if each["iscrowd"] == flag] for flag in (0, 1))
        claimed, hits = set(), []
        for found in ranked:
            value, key, _ = _best(found, singles, box_overlap)
            inside, group, _ = _best(found, groups, lambda *two: box_overlap(*two, region=True))
            if value >= 0.5 and key not in claimed:
                hits.append(True)
                claimed.add(key)
            elif inside < 0.5:
                hits.append(False)
            elif group not in claimed and found["score"] > 0:
                hits.append(True)
                claimed.add(group)
        ap[label] = all_points(hits, len(own))
    return ap


def ultralytics(objects, predictions, overlap=single_overlap, best_free=True, drops=True):
    """AP by class and threshold; then the chosen score, and precision and recall by class."""
    shapes = ("image_id", "category_id", "bbox", "keypoints", "rectangle")
    distinct = {}
    for each in objects:
        if not each.get("iscrowd"):
            distinct.setdefault(str([each.get(name) for name in shapes]), each)
    grid, known = np.linspace(0, 1, 1000), {}
    ap, rates = {}, []

    def remembered(found, true):
        if (pair := (id(found), id(true))) not in known:
            known[pair] = SINGLE(overlap(found, true))
        return known[pair]

    for label, own, ranked in _by_class(list(distinct.values()), predictions):
        ap[label] = []
        for percent in range(50, 100, 5):
            claimed, hits = set(), []
            for found in ranked:
                open_to_it = [each for each in own if not best_free or id(each) not in claimed]
                value, key, _ = _best(found, open_to_it, remembered)
                hits.append(value >= SINGLE(percent / 100) and key not in claimed)
                claimed.add(key if hits[-1] else None)
            ap[label].append(trapezoid(hits, len(own), drops))
            if percent == 50 and ranked:
                recall, precision = _curve(hits, len(own))
                axis = [-each["score"] for each in ranked]
                rates.append(
                    [
                        np.interp(-grid, axis, precision, left=1),
                        np.interp(-grid, axis, recall, left=0),
                    ]
                )
            elif percent == 50:
                rates.append(np.zeros((2, 1000)))
    precision, recall = np.array(rates).transpose(1, 0, 2)
    f1 = (2 * precision * recall / (precision + recall + 1e-16)).mean(axis=0)
    padded = [f1[0]] * 50 + [*f1] + [f1[-1]] * 50
    best = np.convolve(padded, np.ones(101) / 101, "valid").argmax()
    return ap, grid[best], precision[:, best], recall[:, best]
