import contextlib
import copy
import io
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import detscore
from detscore import InputError, convert
from detscore.cli.main import commands
from support import label_files
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of, write
from support.tables import assert_same_figures

TARGETS = ["out.json", "out.json.gz", "out.csv", "out.tsv.gz", "out.parquet", "yolo", "voc"]
LOSSLESS = ["out.json", "out.csv", "out.parquet"]
HEADLINES = ["mAP50-95", "mAP50", "mAP75"]
STORED = Path(__file__).with_name("labels_v1.parquet")
HOSTILE = [
    "../../up.jpg", "/tmp/absolute.jpg", "C:\\data\\win.jpg", "NUL.jpg", "com1.x.jpg", "A.jpg",
    "a.jpg", "a.png", "a~2.jpg", "..", ".hidden.jpg", "x" * 400, "café.jpg", "cafe\u0301.jpg",
    "tab\t<&>?.jpg", "=cmd().jpg", "classes.jpg", "sub/a.jpg",
]  # fmt: skip


def round_trip(truth, found, folder, name, **options):
    labels, predictions = folder / "gt" / name, folder / "pred" / name
    convert(truth, labels, **options)
    convert(found, predictions, gt=truth, **options)
    return labels, predictions


def plain_scene(task="bbox"):
    """Only what every format holds, on a grid that dividing by the image's size does not blur."""
    truth, found = random_scene(7, task, crowds=False, ties=False)
    for image in truth["images"]:
        image.update(width=256, height=256)
    for record in truth["annotations"]:
        del record["area"]
    return truth, found


@pytest.mark.parametrize("name", TARGETS)
def test_round_trip_keeps_the_score_of_boxes(tmp_path, name):
    scene = plain_scene()
    assert_same_figures(scene, round_trip(*scene, tmp_path, name))


@pytest.mark.parametrize("name", LOSSLESS)
@pytest.mark.parametrize("task", ["bbox", "segm", "keypoints"])
def test_round_trip_keeps_crowds_areas_ties_and_shapes(tmp_path, name, task):
    truth, found = scene = random_scene(4, task)
    before = copy.deepcopy(scene)
    convert(truth, tmp_path / "gt" / name)
    assert convert(found, tmp_path / name).warnings == []
    assert_same_figures(scene, (tmp_path / "gt" / name, tmp_path / name))
    assert scene == before


def test_yolo_keeps_poses(tmp_path):
    scene = plain_scene("keypoints")
    assert_same_figures(scene, round_trip(*scene, tmp_path, "yolo"))


def test_yolo_keeps_polygons_and_joins_their_parts(tmp_path):
    squares = [[x, y, x + 32, y, x + 32, y + 32, x, y + 32] for x, y in [(0, 0), (64, 0), (8, 64)]]
    shapes = [squares[:2], squares[2:], [[], *squares[::-1]], squares[:1]]
    labels = [box(1, at, [0, 0, 99, 99], segmentation=each) for at, each in enumerate(shapes, 1)]
    truth = truth_of(labels, classes="abcd")
    truth["images"][0].update(width=128, height=128)
    assert any("several parts" in note for note in convert(truth, tmp_path / "yolo").warnings)
    # From the corner at (32, 0) over to the second square, around it, and back.
    bridged = [0, 0, 32, 0, 64, 0, 96, 0, 96, 32, 64, 32, 64, 0, 32, 0, 32, 32, 0, 32]
    first = (tmp_path / "yolo/labels/val/img_1.txt").read_text().splitlines()[0]
    assert [128 * float(share) for share in first.split()[1:]] == bridged
    found = [
        box("img_1", at, [0, 0, 99, 99], segmentation=[*filter(None, each)], score=1)
        for at, each in enumerate(shapes)
    ]
    result = detscore.evaluate(tmp_path / "yolo", found, task="segm", pred_first_id=0)
    assert result.matches.overlap.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.parquet", "yolo"])
def test_round_trip_keeps_oriented_boxes(tmp_path, name):
    diamond = [64, 0, 128, 64, 64, 128, 0, 64]
    truth = truth_of([box(1, 1, [0, 0, 128, 128], segmentation=[diamond])])
    found = [
        {"image_id": 1, "category_id": 1, "poly": [64, 0, 128, 64, 80, 112, 16, 48], "score": 1}
    ]
    result = detscore.evaluate(*round_trip(truth, found, tmp_path, name, task="obb"), task="obb")
    assert result.matches.overlap[0] == pytest.approx(0.75)


def test_pycocotools_reads_what_is_written(tmp_path):
    truth, found = scene = plain_scene()
    convert(truth, tmp_path / "voc")
    convert(found, tmp_path / "pred_voc", gt=truth)
    labels, results = round_trip(tmp_path / "voc", tmp_path / "pred_voc", tmp_path, "out.json")
    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(dataset := COCO(labels), dataset.loadRes(str(results)), "bbox")
        judge.evaluate(), judge.accumulate(), judge.summarize()
    assert judge.stats[0] == pytest.approx(detscore.evaluate(*scene).map50_95, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("yolo", ["crowd region", "difficult flag", "these masks", "image ids", "'weather'"]),
        ("voc", ["marked difficult", "these masks", "stated area", "class ids", "'weather'"]),
        ("out.csv", ["1 class without objects"]),
        ("out.parquet", []),
        ("out.json", []),
    ],
)
def test_says_what_the_target_cannot_hold(tmp_path, name, lost):
    runs = {"size": [HEIGHT, WIDTH], "counts": [5, 5, HEIGHT * WIDTH - 10]}
    records = [
        box(1, 1, [0, 0, 9, 9], segmentation=runs, area=5, difficult=1),
        box(1, 1, [9, 9, 9, 9], segmentation=runs, area=5, iscrowd=1),
    ]
    truth = truth_of(records, classes=("cat", "dog"))
    truth["images"][0]["weather"] = "rain"
    said = " ".join(convert(truth, tmp_path / name).warnings)
    assert [each for each in lost if each not in said] == []
    assert bool(said) == bool(lost)


@pytest.mark.parametrize("name", LOSSLESS)
def test_attributes_and_awkward_names_come_back(tmp_path, name):
    records = [
        box("007", 1, [0, 0, 9, 9], attributes={"name": "=Tom", "pose": "left"}),
        box("007", 2, [9, 9, 9, 9], attributes={"name": "-", "pose": "right"}),
    ]
    truth = truth_of(records, images=("007", "7"), classes=("=1+1", '"a, b"'))
    for image, weather in zip(truth["images"], ("@sun", "rain"), strict=True):
        image["weather"] = weather
    convert(truth, tmp_path / name)
    back = detscore.read_ground_truth(tmp_path / name)
    assert (back.images.keys, back.classes.names) == (["007", "7"], ["=1+1", '"a, b"'])
    assert dict(back.images.attributes) == {"weather": ["@sun", "rain"]}
    assert back.source.attributes["name"] == ["=Tom", "-"]
    if name == "out.csv":
        assert '"\'=1+1"' in (tmp_path / name).read_text()


@pytest.mark.parametrize("name", ["yolo", "voc"])
def test_hostile_names_stay_inside_the_target_and_apart(tmp_path, name):
    keys = range(1, len(HOSTILE) + 1)
    records = [box(key, key, [key, 0, 90, 90]) for key in keys]
    truth = truth_of(records, keys, [f"{each}!" for each in HOSTILE])
    for image, file_name in zip(truth["images"], HOSTILE, strict=True):
        image["file_name"] = file_name
    found = [record | {"score": 0.5} for record in records]
    targets = round_trip(truth, found, tmp_path / "deep" / "down", name)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(any(path.is_relative_to(target) for target in targets) for path in files)
    assert len({str(path).casefold() for path in files}) == len(files)
    assert not {"nul", "com1"} & {path.name.lower().partition(".")[0] for path in files}
    back = detscore.read_ground_truth(targets[0])
    assert len(back) == len(back.images) == len(HOSTILE)
    assert detscore.evaluate(*targets, class_agnostic=True).map50 == 1


def test_never_replaces_an_input_or_other_files(tmp_path):
    truth, found = plain_scene()
    source = write(tmp_path / "gt.json", truth)
    (shards := tmp_path / "shards").mkdir()
    shard = write(shards / "part-0.json", found)
    before = {path: path.read_bytes() for path in (source, shard)}
    for given, target, options in (
        (source, source, {}),
        (shards, shard, {}),
        (str(shards / "*.json"), shard, {}),
        (found, source, {"gt": source}),
        (source, shards, {"to": "yolo"}),
    ):
        with pytest.raises(InputError, match=r"one of the inputs|already there"):
            convert(given, target, **options)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("source", "target", "is_refused"),
    [
        ("shards", "shards/all.json", True),
        ("shards", "shards/new/all.parquet", True),
        ("shards/*.json", "shards/all.json", True),
        ("shards/**/*.json", "shards/a/b/all.json", True),
        ("voc/Annotations", "voc/Annotations/yolo", True),
        ("shards/*.json", "shards/all.csv", False),
        ("shards/*.json", "shards/new/all.json", False),
        ("voc/Annotations", "voc/Annotations/all.json", False),
        ("voc", "voc/yolo", False),
    ],
)
def test_the_source_reads_the_same_afterwards(tmp_path, source, target, is_refused):
    truth, found = plain_scene()
    convert(truth, tmp_path / "voc")
    for number in (0, 1):
        convert(found[number::2], tmp_path / f"shards/part-{number}.json")
    before = convert(tmp_path / source, tmp_path / "before.csv").summary
    with pytest.raises(InputError, match="lies among") if is_refused else contextlib.nullcontext():
        convert(tmp_path / source, tmp_path / target)
    assert (tmp_path / target).exists() != is_refused
    assert convert(tmp_path / source, tmp_path / "before.csv").summary == before


def test_an_export_stays_out_of_the_shards(tmp_path):
    truth, found = plain_scene()
    for number in (0, 1):
        convert(found[number::2], tmp_path / f"part-{number}.parquet")
    with pytest.raises(InputError, match="lies among"):
        detscore.evaluate(truth, tmp_path).export(tmp_path / "per_class.parquet")


@pytest.mark.parametrize("name", [*LOSSLESS, "yolo", "voc"])
@pytest.mark.parametrize("format", label_files.LABEL_FORMATS)
def test_predictions_fit_the_labels_before_and_after(tmp_path, format, name):
    options = {"task": "bbox", "image_sizes": label_files.PICTURE_SIZES}
    truth = label_files.write(tmp_path / "source", label_files.LABEL_FORMATS[format])
    found = label_files.coco_document(label_files.FOUND)
    labels, predictions = round_trip(truth, found, tmp_path, name, **options)
    for given in (truth, labels):
        assert_same_figures((truth, found), (given, predictions), HEADLINES, **options)


@pytest.mark.parametrize("name", TARGETS)
def test_classes_whose_names_look_alike_stay_apart(tmp_path, name):
    names = ["cat ", "cat", "Cat", "cat\n", "a  b", "a b", "café", "cafe\u0301", " ", "dog "]
    labels = [box(1, label, [9 * label, 0, 8, 8]) for label in range(1, len(names) + 1)]
    truth = truth_of(labels, (1,), names)
    found = [{**each, "score": 0.5} for each in labels if each["category_id"] != 2]
    written, results = round_trip(truth, found, tmp_path, name)
    for given in (truth, written):
        per_class = detscore.evaluate(given, results).per_class.values()
        assert sorted((each.tp, each.fp) for each in per_class) == [(0, 0)] + [(1, 0)] * 9


def test_an_attribute_whose_name_needs_an_escape(tmp_path):
    truth = truth_of([box(1, 1, [0, 0, 9, 9], **{'size (")': 3}), box(1, 1, [1, 1, 9, 9])])
    convert(truth, tmp_path / "out.json")
    first, second = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert (first['size (")'], 'size (")' in second) == (3, False)


@pytest.mark.parametrize("name", TARGETS)
def test_an_interrupted_conversion_leaves_nothing(tmp_path, name):
    def interrupt(stage, done, total):
        if stage == "Writing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convert(plain_scene()[0], tmp_path / name, progress=interrupt)
    assert list(tmp_path.iterdir()) == []


def test_command_copies_pictures_and_needs_sizes(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(commands, ["convert", *map(str, arguments)])

    truth = truth_of([box(1, 1, [0, 0, 32, 16])])
    del truth["images"][0]["width"]
    source, target = write(tmp_path / "gt.json", truth), tmp_path / "set"
    assert "--to" in run(source, target).stderr
    refused = run(source, target, "--to", "yolo")
    assert (refused.exit_code, "--image-sizes" in refused.stderr) == (2, True)
    Image.new("RGB", (64, 64)).save(tmp_path / "img_1.jpg")
    assert "1 label on 1 image" in run(source, target, "--to", "yolo", "--copy-images").stdout
    assert (target / "labels/val/img_1.txt").read_text() == "0 0.25 0.125 0.5 0.25\n"
    assert (target / "images/val/img_1.jpg").read_bytes() == (tmp_path / "img_1.jpg").read_bytes()


def test_text_predictions_alone_are_not_guessed_at(tmp_path):
    (run := tmp_path / "run").mkdir()
    (run / "a.txt").write_text("0 0.5 0.4 0.3 0.25 0.25\n")
    with pytest.raises(InputError, match="--gt"):
        convert(run, tmp_path / "out.json")
    convert(run, tmp_path / "out.json", pred_format="yolo", image_sizes={"a.jpg": [100, 100]})
    (record,) = json.loads((tmp_path / "out.json").read_text())
    assert (record["bbox"], record["score"]) == (pytest.approx([35, 27.5, 30, 25]), 0.25)
    (run / "a.txt").unlink()
    (run / "Task1_ship.txt").write_text("P1 0.5 0 0 9 0 9 9 0 9\n")
    assert "1 prediction" in convert(run, tmp_path / "out.parquet").summary


def test_parquet_of_version_1_opens(tmp_path):
    truth = detscore.read_ground_truth(STORED)
    assert (truth.images.keys, truth.classes.names) == ([1, 2], ["cat", "dog"])
    assert truth.boxes_xywh.tolist() == [[10, 20, 30, 40], [0, 5, 1, 5], [0, 5, 1, 5]]
    assert truth.crowd.tolist() == [False, True, False]
    assert dict(truth.images.attributes) == {"weather": ["sun", "rain"]}
    convert(STORED, tmp_path / "back.json")
    records = json.loads((tmp_path / "back.json").read_text())["annotations"]
    assert [record["segmentation"] for record in records] == [
        [[10, 20, 40, 20, 40, 60]],
        {"size": [180, 240], "counts": [5, 5, 43190]},
        {"size": [180, 240], "counts": "55fUZ1"},
    ]
    newer = pq.read_table(STORED).replace_schema_metadata({"detscore": '{"format_version": 2}'})
    pq.write_table(newer, tmp_path / "newer.parquet")
    with pytest.raises(InputError, match="format_version 2"):
        detscore.read_ground_truth(tmp_path / "newer.parquet")


@pytest.mark.parametrize(
    ("labels", "predictions", "options", "names"),
    [
        ("coco-val2014-fake100/gt.json", "coco-val2014-fake100/pred_segm.json", {}, LOSSLESS),
        ("crowdpose-sample/gt.json", "crowdpose-sample/pred.json", {}, LOSSLESS),
        ("coco-segm-elevator/gt.json", "coco-segm-elevator/pred.json", {"task": "bbox"}, TARGETS),
        ("dota-val4/labelTxt", "dota-val4/pred_example", {}, LOSSLESS),
        (
            "voc100-many-formats/gts/pascalvoc_format",
            "voc100-many-formats/dets/coco_format",
            {},
            [*LOSSLESS, "voc"],
        ),
    ],
)
def test_public_sets(shared, tmp_path, labels, predictions, options, names):
    pair = shared / "data" / labels, shared / "data" / predictions
    for name in names:
        written = round_trip(*pair, tmp_path, name, **options)
        assert_same_figures(pair, written, HEADLINES, tolerance=1e-9, **options)


def test_voc_results_keep_classes_whose_names_no_file_can_have(tmp_path):
    names = ["tv/monitor", "/m/01g317", "aux", "what?"]
    labels = [box(1, label, [0, 0, 10, 10]) for label in range(1, 5)]
    truth, found = truth_of(labels, (1,), names), [{**each, "score": 0.5} for each in labels]
    written, results = round_trip(truth, found, tmp_path, "voc")
    for given in (truth, written):
        per_class = detscore.evaluate(given, results).per_class
        assert {name: each.tp for name, each in per_class.items()} == dict.fromkeys(names, 1)
