"""What the plots draw, read back from their axes and files."""

import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from lxml import etree
from matplotlib.figure import Figure
from PIL import Image

import detscore
from detscore import InputError, evaluate, plot
from detscore.cli.main import commands
from detscore.present.plots import fonts, pictures, saving
from support.reference import pycocotools_eval
from support.scenes import HEIGHT, WIDTH, box, random_scene, truth_of, write

ODD_NAMES = ["$x_1$", "_hidden", "</script><b>", r"$\bad{$ [red]", "Грузовик", "行人"]
OF_RESULTS = [
    plot.precision_recall,
    plot.precision_recall_by_class,
    plot.score_curves,
    plot.ap_by_iou,
    plot.ap_by_class,
    plot.ap_by_size,
    plot.confusion_matrix,
    plot.error_gains,
    plot.calibration,
    plot.image,
]


def spot(place, label=1, **fields):
    return box(1, label, [20 * place, 0, 10, 10], **fields)


def svg_texts(ax):
    root = etree.fromstring(saving.rendered(ax, "svg"))
    return [text.text for text in root.iter("{*}text")]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.fixture(scope="module")
def worked():
    """Four objects. By falling score: a hit, two false positives and a hit."""
    found = [spot(place, score=score) for place, score in [(0, 0.9), (5, 0.8), (6, 0.7), (1, 0.6)]]
    return evaluate(truth_of([spot(place) for place in range(4)]), found)


def test_the_raw_curve_and_its_envelope(worked):
    raw, envelope = plot.precision_recall(worked).lines
    expected = [[0.25, 1], [0.25, 1 / 3], [0.5, 0.5], [0.5, 0.5]]
    assert raw.get_xydata() == pytest.approx(np.array(expected))
    assert np.interp([0.1, 0.4, 0.6], *envelope.get_data()).tolist() == [1, 0.5, 0]


def test_rates_against_the_score(worked):
    precision, recall, f1, _ = plot.score_curves(worked).lines
    assert precision.get_xdata().tolist() == [0.6, 0.7, 0.8, 0.9]
    assert precision.get_ydata() == pytest.approx([2 / 4, 1 / 3, 1 / 2, 1])
    assert recall.get_ydata() == pytest.approx([2 / 4, 1 / 4, 1 / 4, 1 / 4])
    assert f1.get_ydata() == pytest.approx([4 / 8, 2 / 7, 2 / 6, 2 / 5])


def test_the_breakdowns_show_pycocotools_figures():
    scene = random_scene(0)
    result, judge = evaluate(*scene), pycocotools_eval(*scene, "bbox")
    by_iou_and_class = judge.eval["precision"][:, :, :3, 0, -1].mean(axis=1)

    def widths(ax):
        return [bar.get_width() for bar in ax.patches]

    assert plot.ap_by_iou(result).lines[0].get_ydata() == pytest.approx(by_iou_and_class.mean(1))
    assert widths(plot.ap_by_class(result)) == pytest.approx(
        np.sort(by_iou_and_class.mean(0))[::-1]
    )
    assert widths(plot.ap_by_size(result)) == pytest.approx([*judge.stats[3:6], *judge.stats[9:]])


def test_confusion_has_true_classes_down_and_predicted_ones_across():
    labels = truth_of([spot(0), spot(1), spot(2), spot(3, 2)], classes=("cat", "dog"))
    found = [spot(0, score=1), spot(1, 2, score=1), spot(2, 2, score=1), spot(8, score=1)]
    ax = plot.confusion_matrix(evaluate(labels, found))
    cells = {text.get_position(): text.get_text() for text in ax.texts if text.get_text().isdigit()}
    assert cells == {(0, 0): "1", (1, 0): "2", (2, 1): "1", (0, 2): "1"}


def test_an_image_is_drawn_on_its_picture(worked, tmp_path):
    assert not plot.image(worked).images
    Image.new("RGB", (WIDTH, HEIGHT)).save(tmp_path / "img_1.jpg")
    ax = plot.image(worked, image="img_1", images=tmp_path, conf=0.75)
    assert list(ax.images[0].get_extent()) == [0, WIDTH, HEIGHT, 0]
    assert legend(ax)[:3] == ["hit (1)", "missed (3)", "false positive (1)"]
    (tmp_path / "img_1.jpg").write_text("not a picture")
    assert "cannot be read" in "".join(svg_texts(plot.image(worked, images=tmp_path)))
    with pytest.raises(InputError, match="no image with the id or file name 7"):
        plot.image(worked, image=7)


def test_a_picture_of_16_bits_is_scaled_and_not_clipped(worked, tmp_path):
    Image.fromarray(np.full((HEIGHT, WIDTH), 0x4000, np.uint16)).save(tmp_path / "img_1.png")
    assert (plot.image(worked, images=tmp_path).images[0].get_array() == 0x40).all()


@pytest.mark.parametrize(
    ("stated", "frame"),
    [([1600, 800], (1600, 800)), ([800, 1600], (800, 1600)), ([np.nan] * 2, (800, 1600))],
)
def test_a_picture_is_turned_unless_its_labels_have_it_as_stored(tmp_path, stated, frame):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (1600, 800)).save(tmp_path / "a.jpg", exif=turned)
    picture, size = pictures.framed(str(tmp_path / "a.jpg"), np.array(stated), [], longest=100)
    assert (tuple(size), picture.size) == (frame, (frame[0] / 16, frame[1] / 16))


def test_names_stay_text():
    rows = [spot(place, place + 1) for place in range(len(ODD_NAMES))]
    result = evaluate(truth_of(rows, classes=ODD_NAMES), [row | {"score": 1} for row in rows])
    compared = detscore.compare(result, result, names=ODD_NAMES[:2])
    named = (*OF_RESULTS[:2], plot.ap_by_class, plot.confusion_matrix)
    for ax in (*(draw(result) for draw in named), plot.class_differences(compared)):
        texts = "\n".join(svg_texts(ax))
        assert [name for name in ODD_NAMES if name not in texts] == []
    assert set(ODD_NAMES[:2]) <= set(svg_texts(plot.comparison(compared)))


def test_letters_that_no_font_has_give_one_warning(tmp_path):
    letter = "\U00013000"  # A hieroglyph.
    if fonts.family_with(letter):
        pytest.skip("a font has it")
    result = evaluate(truth_of([spot(0)], classes=[f"Я{letter}"]), [spot(0, score=1)])
    plots = {"curves": saving.result_plots(result)["precision_recall"]}
    (warning,) = saving.save_plots(plots, tmp_path, "png")
    assert f"letters {letter!r}," in warning


@pytest.mark.parametrize("draw", OF_RESULTS)
def test_a_given_ax_is_drawn_on_and_nothing_else_changes(draw, worked):
    figure = Figure(figsize=(3, 2))
    settings = dict.copy(matplotlib.rcParams)
    ax = figure.add_subplot()
    assert draw(worked, ax=ax) is ax
    assert ax.get_title("left") in svg_texts(ax)
    assert figure.get_size_inches().tolist() == [3, 2]
    assert dict.copy(matplotlib.rcParams) == settings


@pytest.mark.parametrize("draw", OF_RESULTS)
@pytest.mark.parametrize("sides", [([spot(0)], []), ([], [spot(0, score=1)])])
def test_nothing_predicted_or_nothing_labelled(draw, sides):
    ax = draw(evaluate(truth_of(sides[0]), sides[1]))
    assert ax.get_title("left") in svg_texts(ax)


def test_1200_classes_stay_legible():
    names = [f"class {n}" for n in range(1200)]
    rows = [box(n % 50, n + 1, [n, 0, 10, 10]) for n in range(1200)]
    found = [row | {"score": 1, "category_id": n // 2 * 2 + 1} for n, row in enumerate(rows)]
    result = evaluate(truth_of(rows, range(50), names), found)
    for ax in (plot.ap_by_class(result, intervals=False), plot.confusion_matrix(result)):
        saving.rendered(ax, "png")
        boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
        assert 20 <= len(boxes) <= 30
        assert all(each.count_overlaps(boxes) == 1 for each in boxes)
    assert legend(plot.precision_recall(result))[-1] == "100 of 1,194 smaller classes"


def test_runs_are_laid_over_each_other(tmp_path):
    histories = [detscore.History(tmp_path / name / "log") for name in "ab"]
    for history, values in zip(histories, ([0.1, 0.3, 0.2], [0.4, 0.5]), strict=True):
        for epoch, value in enumerate(values):
            history.record(epoch, {"mAP50-95": value}, train_loss=1 - value)
    assert legend(plot.history(histories)) == [
        "a/log\nbest 0.300 at epoch 1",
        "b/log\nbest 0.500 at epoch 1",
    ]
    assert plot.losses(histories[1]).lines[0].get_xydata().tolist() == [[0, 0.6], [1, 0.5]]
    with pytest.raises(InputError, match="Expected a History"):
        plot.history("results.csv")


@pytest.fixture
def files(tmp_path):
    labels, found = random_scene(0, "segm", images=4, classes=2)
    sides = {"gt": labels, "old": found[::2], "new": found, "log": {"step": 1, "coco/AP": 0.5}}
    return {name: str(write(tmp_path / f"{name}.json", side)) for name, side in sides.items()}


@pytest.mark.parametrize(
    ("words", "format", "start", "names"),
    [
        ("eval gt new", "svg", b"<?xml", {"precision_recall", "ap_by_class", "confusion_matrix"}),
        ("diagnose gt new", "svg", b"<?xml", {"error_gains", "calibration", "worst_image_1"}),
        ("compare gt old new", "pdf", b"%PDF", {"comparison", "differences", "class_differences"}),
        ("history log", "png", b"\x89PNG", {"history_keypoints"}),
    ],
)
def test_commands_save_plots_and_print_the_same(files, tmp_path, words, format, start, names):
    words = [files.get(word, word) for word in words.split()]
    options = ["--plots", str(tmp_path / "plots"), "--plot-format", format]
    plain, drawn = (CliRunner().invoke(commands, words + more) for more in ([], options))
    assert (drawn.exit_code, drawn.stdout) == (0, plain.stdout)
    saved = list((tmp_path / "plots").iterdir())
    assert names <= {path.stem for path in saved}
    assert all(
        path.suffix == f".{format}" and path.read_bytes().startswith(start) for path in saved
    )


def test_without_matplotlib_one_line_says_how_to_install_it(files, tmp_path, worked, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    words = ["eval", files["gt"], files["new"], "--plots", str(tmp_path / "plots")]
    refused = CliRunner().invoke(commands, words)
    assert (refused.exit_code, refused.stderr.count("\n")) == (2, 1)
    assert "pip install matplotlib" in refused.stderr
    for draw in OF_RESULTS:
        with pytest.raises(ImportError, match="pip install matplotlib"):
            draw(worked)


def test_matplotlib_waits_for_a_plot_and_pyplot_is_never_imported(files):
    script = """if True:
        import sys, detscore
        result, draw = detscore.evaluate(*sys.argv[1:]), detscore.plot.ap_by_iou
        assert "matplotlib" not in sys.modules
        draw(result).figure.draw_without_rendering()
        assert "matplotlib.pyplot" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script, files["gt"], files["new"]], check=True)
