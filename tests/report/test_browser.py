"""The page, as its reader uses it."""

import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from PIL import Image

import detscore
from detscore.cli.main import commands
from support.oriented import oriented_scene, tables_of
from support.scenes import box, random_scene, truth_of, write

SCRIPT, FORMULA, MARKUP = NAMES = ("</script><b>", "$x_1$", "[red]")
ODD_FILE = "<img src=x onerror=alert(1)>$y$.jpg"
LEFT, RIGHT = [10, 10, 20, 20], [50, 30, 20, 20]
RATES = ("precision", "recall", "f1")
OBJECTS = [
    box(1, 1, LEFT),
    box(1, 2, RIGHT),
    box(2, 1, LEFT),
    box(3, 1, LEFT),
    box(3, 3, RIGHT),
    box(4, 2, LEFT),
]
FOUND = [
    box(1, 1, LEFT, score=0.95),
    box(1, 2, RIGHT, score=0.85),
    box(2, 2, LEFT, score=0.9),  # The wrong class.
    box(3, 1, LEFT, score=0.55),
    box(4, 2, LEFT, score=0.75),
    box(4, 3, RIGHT, score=0.65),  # On the background.
    box(4, 1, RIGHT, score=0.15),
]


def run(*words):
    return CliRunner().invoke(commands, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    truth = truth_of(OBJECTS, range(1, 5), NAMES)
    truth["images"][3]["file_name"] = ODD_FILE
    (folder / "images").mkdir()
    Image.new("RGB", (120, 90), "teal").save(folder / "images" / "img_2.jpg")
    files = write(folder / "truth.json", truth), write(folder / "new.json", FOUND)
    old, path = write(folder / "old.json", FOUND[:2]), folder / "report.html"
    log = detscore.History(folder / "log.jsonl")
    for epoch, value in enumerate([0.2, 0.6, 0.4]):
        log.record(epoch, {"mAP50-95": value})
    options = "--require", "mAP50>=0.99", "--history", log.path, "-o", path
    shell = run("report", files[0], f"<i>$old$={old}", files[1], *options)

    def evaluated(*words):
        return json.loads(run("eval", *files, "--json", *words).stdout)

    return SimpleNamespace(path=path, shell=shell, evaluated=evaluated)


@pytest.fixture
def page(made, opened):
    return opened(made.path)


def shown(value):
    return "-" if value is None else f"{value:.3f}"


def live_cells(counts):
    return [shown(counts[name]) for name in RATES] + [str(counts[n]) for n in ("tp", "fp", "fn")]


def texts(page, selector):
    return page.locator(f"{selector} >> visible=true").all_text_contents()


def slide_to(page, score):
    page.locator("#score").fill(str(round(score * 100)))
    assert float(page.inner_text("#score-text")) == score


def assert_counts(page, document):
    assert texts(page, "#overall dd") == live_cells(document["operating_point"])
    for label, own in enumerate(document["per_class"].values()):
        assert texts(page, f"[data-label='{label}'] .live") == live_cells(own)


def test_the_numbers_are_those_of_eval(made, page):
    document = made.evaluated("--ci")
    for name, value in document["metrics"].items():
        if value is not None:
            assert page.inner_text(f"[data-metric='{name}'] :is(strong, dd)") == shown(value)
    for name in ("mAP50", "mAP75", "mAP50-95"):
        span = " to ".join(map(shown, document["intervals"][name]))
        assert page.inner_text(f"[data-metric='{name}'] .interval").endswith(span)
    for label, own in enumerate(document["per_class"].values()):
        figures = [shown(own[name]) for name in ("AP50", "AP75", "AP50-95")]
        assert texts(page, f"[data-label='{label}'] td")[:4] == [str(own["objects"]), *figures]
    assert page.inner_text("#signature") == document["signature"]
    assert_counts(page, document)


def test_the_verdict_the_comparison_and_the_curves(made, page):
    assert made.shell.exit_code == 1
    assert page.inner_text(".unmet").startswith("NOT MET: mAP50>=0.99")
    assert texts(page, "#comparison table >> nth=0 >> td:first-child") == ["<i>$old$", "new"]
    assert "epoch 1" in texts(page, "#history td")
    assert page.locator("#history svg").count() == 1


def test_the_slider_moves_the_counts_and_the_drawings(made, page):
    card = page.locator(".card", has_text=ODD_FILE)
    for score, drawn in [(0.1, [1, 2, 0]), (0.7, [1, 0, 0]), (0.8, [0, 0, 1])]:
        slide_to(page, score)
        assert_counts(page, made.evaluated("--conf", score))
        assert [card.locator(f"g.{kind}").count() for kind in ("tp", "fp", "fn")] == drawn
        assert card.locator(".live").all_text_contents() == list(map(str, drawn))
    page.click("#reset")
    assert_counts(page, made.evaluated())


def test_sorting_and_searching(page):
    def classes():
        return texts(page, "#class-table tbody th")

    page.click("th button:text-is('Objects')")
    assert classes() == [MARKUP, FORMULA, SCRIPT]
    page.click("th button:text-is('Objects')")
    assert classes() == [SCRIPT, FORMULA, MARKUP]
    slide_to(page, 0.92)  # Only the first class has a precision here, and the undefined go last.
    page.click("th button:text-is('Precision')")
    assert classes()[0] == SCRIPT
    page.fill("#search", "X_1")
    assert classes() == [FORMULA]


@pytest.mark.parametrize(
    ("kind", "name", "images"),
    [
        ("cls", "all classes", ["img_2.jpg"]),
        ("bkg", MARKUP, [ODD_FILE]),
        ("bkg", SCRIPT, []),
        ("miss", "all classes", ["img_2.jpg", "img_3.jpg"]),
        ("miss", MARKUP, ["img_3.jpg"]),
        ("wrong_class", SCRIPT, ["img_2.jpg"]),
    ],
)
def test_the_filters(page, kind, name, images):
    page.select_option("#kind", kind)
    page.select_option("#label", label=name)
    assert texts(page, "#cards .name") == images


def test_a_confusion_cell_and_a_class_lead_to_their_images(page):
    page.locator("#matrix tbody tr").first.locator("td").nth(1).click()
    assert texts(page, "#cards .name") == ["img_2.jpg"]
    assert texts(page, "#cards .captions span") == [SCRIPT, f"{FORMULA} 0.900"]
    assert page.locator("#cards img").evaluate("picture => picture.naturalWidth") == 120
    assert 0 <= page.locator("#cards").bounding_box()["y"] < page.viewport_size["height"]
    page.locator("#class-table a").nth(2).click()
    assert sorted(texts(page, "#cards .name")) == [ODD_FILE, "img_3.jpg"]


def test_the_keyboard_alone(page):
    page.focus("#score")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#score-text") == "0.560"
    names = texts(page, "#cards .name")
    page.focus("#label")
    for key in ("Tab", "Enter", "ArrowRight"):
        page.keyboard.press(key)
    assert texts(page, "#viewed .name") == names[1:2]
    page.keyboard.press("Escape")
    assert page.is_hidden("#viewer")


def test_a_suspect_opens_its_image(page):
    page.click("#audit td a:text-is('img_2.jpg')")
    assert f"The model sees {FORMULA}. Record 3" in page.inner_text("#marks")


def test_names_stay_text(made, page):
    assert texts(page, "#class-table tbody th") == list(NAMES)
    assert set(NAMES) < set(texts(page, "#matrix tbody th"))
    for name in NAMES:
        assert any(name in text for text in texts(page, "#plot-ap_by_class text"))
    assert page.locator("script").count() == 2
    assert page.locator("#comparison i, img:not([src^='data:'])").count() == 0
    assert "<i>$old$" in made.shell.stdout


def test_the_policy_would_stop_any_request(page):
    policy = page.get_attribute("meta[http-equiv='Content-Security-Policy']", "content")
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {each[:8] for each in sources} == {"'none'", "data:", "'unsafe-", "'sha256-"}


def test_a_phone_dark_mode_and_print(made, opened):
    page = opened(made.path, viewport={"width": 360, "height": 700}, color_scheme="dark")

    def brightness(selector, name):
        colour = page.locator(selector).first.evaluate(f"at => getComputedStyle(at).{name}")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert page.locator("html").evaluate("root => root.scrollWidth") == 360
    assert brightness("body", "backgroundColor") < 60 < 150 < brightness(".plots text", "fill")
    page.emulate_media(media="print")
    assert brightness(".plots text", "fill") < 120 < 250 < brightness("body", "backgroundColor")
    assert page.is_hidden("#score")


@pytest.mark.parametrize("task", ["segm", "keypoints", "boundary", "obb"])
def test_every_task_draws_as_many_shapes_as_it_counts(task, opened, tmp_path):
    if task == "obb":
        result = detscore.Result(*tables_of(*oriented_scene(1)), task, detscore.PROTOCOLS["coco"])
    else:
        result = detscore.evaluate(*random_scene(1, task.replace("boundary", "segm")), task=task)
    page = opened(detscore.report(result, tmp_path / "report.html"))
    assert "blank frames" in page.inner_text("#sample")
    cards = page.locator("#cards .card").all()
    assert len(cards) > 3
    for card in cards[:4]:
        drawn = [str(card.locator(f"g.{kind}").count()) for kind in ("tp", "fp", "fn")]
        assert card.locator(".live").all_text_contents() == drawn


def test_no_predictions(opened, tmp_path):
    result = detscore.evaluate(truth_of([box(1, 1, LEFT)]), [])
    page = opened(detscore.report(result, tmp_path / "report.html"))
    assert page.inner_text(".primary strong") == "0.000"
    assert "There are no predictions" in page.inner_text("#findings")
    assert page.locator("#cards g.fn").count() == 1
    assert page.is_hidden("#score")


def test_1200_classes_are_listed_and_their_images_sampled(opened, tmp_path):
    keys = range(1, 1201)
    truth = truth_of([box(key, key, LEFT) for key in keys], keys, [f"c{key}" for key in keys])
    found = [box(key, key + key % 2, LEFT, score=key / 1200) for key in keys]
    path = detscore.report(detscore.evaluate(truth, found), tmp_path / "r.html", resamples=100)
    page = opened(path)
    assert page.locator("#class-table tbody tr").count() == 1200
    assert "a sample of 400 of the 1,200 images" in page.inner_text("#sample")
    assert page.locator("#matrix tbody tr").count() == 24 + 2
    page.click("#more")
    assert page.locator("#cards .card").count() == 24
