import csv
import math
import random

import pytest
from markdown_it import MarkdownIt
from numpy.testing import assert_equal

from detscore import InputError, InputWarning, compare, evaluate
from detscore.api.model_names import model_names
from support.models import SQUARE, finding, single_objects
from support.scenes import box, random_scene, truth_of
from support.streams import fed, image_dicts

TRUTH = single_objects(400, ("cat", "dog"))


def model(images, **options):
    return evaluate(TRUTH, finding(TRUTH, images), **options)


def recall_of(comparison):
    return next(each for each in comparison.differences if each.metric == "mAR@100")


def test_a_paired_difference_has_mcnemars_interval_and_p_value():
    """30 objects gained and 14 lost; the 266 that both find add nothing to the noise."""
    lead = recall_of(compare(model(range(280)), model(range(14, 310)), resamples=4000))
    error = math.sqrt(44 - 16**2 / 400) / 400
    assert lead.difference == pytest.approx(16 / 400)
    assert lead.interval == pytest.approx((0.04 - 1.96 * error, 0.04 + 1.96 * error), abs=0.002)
    assert lead.p_value == pytest.approx(math.erfc(0.04 / error / math.sqrt(2)), rel=0.3)


def test_a_model_equals_itself():
    result = evaluate(*random_scene(0, images=30))
    comparison = compare(result, result)
    for each in comparison.differences + comparison.per_class:
        assert (each.difference, each.interval, each.p_value) == (0, (0, 0), 1)
    assert [len(objects) for objects in comparison.objects["model 2"]] == [0, 0]


def test_the_gate_needs_both_more_than_noise_and_more_than_the_margin():
    names = ["base", "much worse", "a little worse", "better"]
    models = (model(images) for images in (range(320), range(240), range(20, 330), range(400)))
    comparison = compare(*models, names=names)
    assert [each.difference < 0 for each in comparison.headlines] == [True, True, False]
    assert [each.model for each in comparison.worse()] == ["much worse"]
    assert comparison.worse(0.18)
    assert not comparison.worse(0.22)
    for margin in (-0.1, 1, math.nan, "0.1"):
        with pytest.raises(InputError, match="margin"):
            comparison.worse(margin)


def test_a_lead_in_three_images_is_not_significant():
    truth = single_objects(3)
    comparison = compare(evaluate(truth, finding(truth, range(3))), evaluate(truth, []))
    assert comparison.headlines[0].p_value == 2 / 2**3


def test_only_the_class_that_changed_is_flagged_even_among_many():
    truth = single_objects(4000, [f"class {n}" for n in range(100)])
    kept = [n for n in range(4000) if n % 100 != 7 or n < 1600]
    results = (evaluate(truth, finding(truth, images)) for images in (range(4000), kept))
    comparison = compare(*results, resamples=200)
    (flagged,) = (each for each in comparison.per_class if each.significant)
    assert flagged.class_name == "class 7"
    assert flagged.difference == pytest.approx(-0.6, abs=0.01)
    assert flagged.p_value == pytest.approx(100 * flagged.uncorrected_p_value)
    assert "These are the 20 clearest" in str(comparison)


def test_objects_gained_and_lost_lead_back_to_their_labels():
    document = compare(model(range(5)), model(range(2, 6))).to_json()["objects"][0]
    assert (document["gained"], document["lost"]) == (1, 2)
    assert document["gained_objects"] == [{"image": 5, "class": "dog", "box": SQUARE, "source": 6}]
    assert [each["image"] for each in document["lost_objects"]] == [0, 1]


@pytest.mark.parametrize("protocol", ["coco", "voc", "openimages", "ultralytics"])
def test_gained_less_lost_is_the_change_in_true_positives(protocol):
    truth, found = random_scene(3, images=40)
    old, new = (evaluate(truth, found[at::2], protocol=protocol) for at in (0, 1))
    gained, lost = compare(old, new, resamples=20).objects["model 2"]
    assert min(len(gained), len(lost)) > 0
    assert len(gained) - len(lost) == new.operating_point.tp - old.operating_point.tp


@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_evaluators_fed_in_any_order_give_the_same_answer_as_files(task):
    truth, found = random_scene(2, task, images=25, ties=False)
    pairs = image_dicts(truth, found[::2])
    random.Random(0).shuffle(pairs)
    streamed = compare(
        fed(image_dicts(truth, found), task=task, threads=3).compute(),
        fed(pairs, task=task, threads=1).compute(),
    )
    expected = compare(evaluate(truth, found, task=task), evaluate(truth, found[::2], task=task))
    assert_equal(streamed.to_json()["differences"], expected.to_json()["differences"])
    for ours, theirs in zip(streamed.objects["model 2"], expected.objects["model 2"], strict=True):
        assert sorted(ours.boxes_xywh.tolist()) == sorted(theirs.boxes_xywh.tolist())


def test_classes_that_only_a_model_predicts_do_not_break_the_pairing():
    truth = single_objects(60, ("cat", "dog"))
    found = finding(truth, range(0, 60, 3))
    extra = [box(0, 0, SQUARE, score=0.5)]
    results = (fed(image_dicts(truth, each)).compute() for each in (found, found + extra))
    assert [each.difference for each in compare(*results).per_class] == [0, 0]
    named = evaluate(truth, [*found, box(0, "yak", SQUARE, score=0.5)])
    assert compare(named, evaluate(truth, found)).headlines[0].interval == (0, 0)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"protocol": "ultralytics"}, "protocol"),
        ({"iou": 0.5}, "iou"),
        ({"max_dets": 7}, "cap"),
        ({"min_score": 0.1}, "min_score"),
        ({"classes": ["cat"]}, "classes"),
        ({"only_images": [1, 2]}, "images"),
        ({"difficult": "count"}, "difficult"),
    ],
)
def test_unlike_signatures_are_refused_by_field(options, field):
    with pytest.raises(InputError, match=rf"signatures differ in {field} \("):
        compare(model(range(9)), model(range(9), **options))


def test_other_labels_are_refused_but_another_version_is_not():
    with pytest.raises(InputError, match="differ in truth"):
        compare(model([]), evaluate(single_objects(400, ("cat", "cow")), []))
    older = model(range(9))
    older.signature_fields["detscore"] = "0.0.1"
    assert compare(older, model(range(9), conf=0.3)).headlines[0].difference == 0


@pytest.mark.parametrize("cut", [0.05, 0.25, 0.7])
def test_the_suggested_min_score_removes_the_gap_of_a_cut(cut):
    found = finding(TRUTH, range(400), lambda image: (image + 0.37) / 400)
    sides = found, [each for each in found if each["score"] >= cut]
    with pytest.warns(InputWarning, match=f"--min-score {cut} makes them comparable"):
        unequal = compare(*(evaluate(TRUTH, each) for each in sides))
    assert unequal.worse()
    level = compare(
        *(evaluate(TRUTH, each, min_score=unequal.suggested_min_score) for each in sides)
    )
    assert (level.headlines[0].difference, level.warnings) == (0, [])


def test_no_cut_is_seen_where_there_is_none():
    rng = random.Random(0)
    drawn = [evaluate(TRUTH, finding(TRUTH, range(n), lambda _: rng.random())) for n in (400, 40)]
    assert compare(*drawn, model(range(400)), model([])).suggested_min_score is None


def test_labels_without_objects_have_no_verdict():
    result = evaluate(truth_of([]), [box(1, 1, SQUARE, score=1)])
    comparison = compare(result, result)
    assert comparison.to_json()["differences"][0]["p_value"] is None
    assert "cannot be set against" in str(comparison)
    assert not comparison.worse()


def test_misuse_is_refused():
    result = model([])
    with pytest.raises(InputError, match="at least one other"):
        compare(result)
    with pytest.raises(InputError, match="not str"):
        compare("a.json", "b.json")
    with pytest.raises(InputError, match="2 names"):
        compare(result, result, names=["a"])
    with pytest.raises(InputError, match="Two models are named 'a'"):
        compare(result, result, names=["a", "a"])


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["out/old.json", "out/new.json"], ["old", "new"]),
        (["r/lr0.1/val/labels", "r/lr0.2/val/labels"], ["lr0.1", "lr0.2"]),
        (["r/v8.1", "r/v8.2"], ["v8.1", "v8.2"]),
        (["a.json", "a.csv"], ["a.json", "a.csv"]),
        (["p.json", "new/p.json"], ["p", "new/p"]),
        (["p.json", "p.json"], ["model 1", "model 2"]),
    ],
)
def test_a_model_is_named_by_the_part_of_its_path_that_differs(paths, names):
    assert model_names(paths, [None, None]) == names


AWKWARD = ["=1+1", r"[a]_b_ | *c* <b>&amp; `d` $x^2$ \e 50% #1 ~{f}", "new\nline--"]


@pytest.fixture(scope="module")
def awkward():
    models = (model(range(count)) for count in (200, 400, 0))
    return compare(*models, names=AWKWARD, resamples=20)


def test_names_stay_text_in_markdown(awkward):
    tokens = MarkdownIt("commonmark").enable("table").parse(awkward.to_table(percent=True))
    cells = [token.children for token in tokens if token.type == "inline"]
    names = [[(part.type, part.content) for part in cell] for cell in cells[4:16:4]]
    assert names == [[("text", name.replace("\n", r"\n"))] for name in AWKWARD]
    assert [(part.type, part.content) for part in cells[-1]] == [("code_inline", awkward.signature)]
    assert "| 50.5 | 50.5 | 50.5 |" in awkward.to_table(percent=True)
    assert awkward.to_table().count("**1.000**") == 3


def test_names_stay_text_in_latex(awkward):
    table = awkward.to_table("latex")
    assert table.startswith(f"% {awkward.signature}\n")
    assert r"Model & mAP50 & mAP75 & mAP50-95 \\" in table
    assert (
        r"{[}a]\_b\_ \textbar{} {*}c{*} \textless{}b\textgreater{}\&amp; `d` "
        r"\$x\textasciicircum{}2\$ \textbackslash{}e 50\% \#1 \textasciitilde{}\{f\}"
        r" & \textbf{1.000} &"
    ) in table
    assert r"new\textbackslash{}nline-{}- & 0.000" in table


def test_names_stay_text_in_csv_and_html(awkward):
    rows = list(csv.DictReader(awkward.to_table("csv", percent=True).splitlines()))
    assert [row["model"] for row in rows[:2]] == ["'=1+1", AWKWARD[1]]
    assert float(rows[0]["mAP50"]) == pytest.approx(51 / 101, abs=1e-12)
    assert rows[0]["signature"] == awkward.signature
    assert "&lt;b&gt;&amp;amp;" in awkward._repr_html_()
    with pytest.raises(InputError, match="must be one of"):
        awkward.to_table("word")
