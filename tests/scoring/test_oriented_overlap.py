"""Quadrilaterals against Shapely, and ProbIoU against the Bhattacharyya distance."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

import detscore
from detscore.scoring.pairing import pair
from support import plain_rules
from support.oriented import corners_of, quad, tables_of
from support.scenes import box, truth_of

COUNT = 60
SQUARE = [0, 0, 10, 0, 10, 10, 0, 10]
PROBIOU = replace(detscore.PROTOCOLS["dota"], oriented_overlap="probiou")


def overlaps(objects, found, protocol="dota", floor=0):
    """Of each prediction with each object, and 0 below the floor."""
    found = [{**each, "score": 1} for each in found]
    scene = detscore.evaluate(*tables_of(truth_of(objects), found), protocol=protocol).scene
    pairs, table = pair(scene, range(1), floor), np.zeros((len(found), len(objects)))
    table[np.repeat(np.arange(len(found)), np.diff(pairs.starts)), pairs.objects] = pairs.overlaps
    return table


def rectangles(rng):
    given = rng.uniform([0, 0, 1, 1, -4], [60, 60, 50, 20, 4], (COUNT, 5)).tolist()
    return [quad(1, 1, corners_of(*each)[:: rng.choice([1, -1])], rectangle=each) for each in given]


def quads(corners):
    return [quad(1, 1, each) for each in corners]


SHAPES = {
    "rectangles": rectangles,
    "convex, concave and crossed": lambda rng: quads(rng.uniform(0, 50, (COUNT, 8))),
    "shared corners and edges, spikes, lines": lambda rng: quads(rng.integers(4, size=(COUNT, 8))),
    "far from the origin": lambda rng: quads(20_000 + rng.uniform(0, 5, (COUNT, 8))),
    "normalised": lambda rng: quads(0.5 + rng.uniform(0, 1e-3, (COUNT, 8))),
    "slivers": lambda rng: quads(
        corners_of(*rng.uniform([0, 0, 500, 0.01, 0.7], [0.1, 0.1, 900, 0.1, 0.7001]))
        for _ in range(COUNT)
    ),
    "nearly equal": lambda rng: quads(
        corners_of(5, 5, 30, 10, 0.3) + rng.normal(size=(COUNT, 4, 2)) * 1e-11
    ),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_polygon_overlap_agrees_with_shapely(kind):
    shapes = SHAPES[kind](np.random.default_rng(0))
    expected = np.array([[plain_rules.polygon_overlap(a, b) for b in shapes] for a in shapes])
    assert np.count_nonzero(expected) > 5 * COUNT
    assert_allclose(overlaps(shapes, shapes), expected, rtol=0, atol=1e-9)
    kept = np.where(expected >= 0.2137, expected, 0)
    assert_allclose(overlaps(shapes, shapes, floor=0.2137), kept, rtol=0, atol=1e-9)


@pytest.mark.parametrize("floor", [0, 0.01, 0.1, 0.5])
def test_probiou_loses_no_pair_of_shapes_that_lie_apart(floor):
    shapes = rectangles(np.random.default_rng(1))
    expected = np.array([[plain_rules.gaussian_overlap(a, b) for b in shapes] for a in shapes])
    kept = np.where(expected >= floor, expected.clip(0), 0)
    assert_allclose(overlaps(shapes, shapes, PROBIOU, floor), kept, rtol=0, atol=1e-6)


def test_probiou_takes_a_quadrilateral_as_its_smallest_rectangle():
    shapes = quads(np.random.default_rng(2).uniform(0, 50, (COUNT, 8)))
    # Around a triangle, several rectangles are equally small.
    hulls = [(each, shapely.MultiPoint(each["corners"]).convex_hull) for each in shapes]
    hulls = [(each, hull) for each, hull in hulls if len(hull.exterior.coords) == 5]
    areas = [shapely.oriented_envelope(hull).area for _, hull in hulls]
    scene = detscore.evaluate(
        *tables_of(truth_of([each for each, _ in hulls]), []), task="obb", protocol=PROBIOU
    ).scene
    xx, yy, xy = scene.geometry.gaussians[0][:, 2:].T
    assert_allclose(12 * np.sqrt(xx * yy - xy * xy), areas)


def test_probiou_of_a_square_ignores_its_angle_and_falls_short_of_one():
    upright, turned = quads([corners_of(9, 9, 10, 10, 0), corners_of(9, 9, 10, 10, 0.7)])
    assert overlaps([upright], [turned], PROBIOU) == pytest.approx(1 - 2e-7**0.5, abs=1e-8)


@pytest.mark.parametrize("protocol", ["dota", PROBIOU])
def test_shapes_with_no_area_overlap_nothing(protocol):
    flat = quads([[5, 5] * 4, [0, 0, 10, 0, 10, 0, 0, 0]])
    assert not overlaps([*flat, quad(1, 1, SQUARE)], flat, protocol).any()


def test_oriented_crowd_absorbs_what_lies_inside_it():
    truth = truth_of([quad(1, 1, corners_of(0, 0, 100, 20, 0.8), iscrowd=1)])
    found = [quad(1, 1, corners_of(20, y, 6, 6, 0), score=1) for y in (20, -20)]
    assert detscore.evaluate(*tables_of(truth, found)).matches.outcome.tolist() == ["ignored", "fp"]


def test_oriented_box_is_sized_by_its_own_area_and_not_by_its_hull():
    corners = corners_of(50, 50, 100, 10, np.pi / 4)
    tables = tables_of(truth_of([quad(1, 1, corners)]), [quad(1, 1, corners, score=1)])
    assert detscore.evaluate(*tables).metrics["mAR_small"] == 1
    assert detscore.evaluate(*tables, task="bbox").metrics["mAR_medium"] == 1


def test_upright_boxes_are_refused_as_oriented_ones():
    truth, found = truth_of([box(1, 1, [0, 0, 5, 5])]), [box(1, 1, [0, 0, 5, 5], score=1)]
    with pytest.raises(detscore.InputError, match=r"no oriented boxes.*--task bbox"):
        detscore.evaluate(truth, found, task="obb")
