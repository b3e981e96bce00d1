"""The scanner against Python's `json`, whatever the spelling, the block size and the threads."""

import io
import itertools
import json
import math
import random
import struct
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from detscore import InputError
from detscore.formats.coco.growing import Buffer
from detscore.formats.coco.json_documents import DocumentReader
from detscore.formats.coco.schema import annotation_schema, result_schema
from detscore.kernels.views import NO_MASK, POLYGONS, RUN_LIST, RUN_STRING
from detscore.workers import Workers

SCHEMA = annotation_schema(["masks", "keypoints"])


class Spelled(str):
    """JSON text that is written as it is."""


def scan(text, block_bytes=1 << 20, threads=1, schema=SCHEMA):
    stream = io.BytesIO(text if isinstance(text, bytes) else text.encode())
    return DocumentReader(
        stream, "f.json", schema, Workers(threads), block_bytes=block_bytes
    ).read()


numbers = st.one_of(
    st.integers(-(10**22), 10**22),
    st.floats(allow_nan=False),
    st.floats(0, 2000, width=32),
    st.from_regex(
        r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
    ).map(Spelled),
)
traps = ['}, {"image_id": 7, "score": 1}, {"', "}\n{", "\\", '"', "]", "\\u0041", "é☃😀"]
texts = st.text(max_size=12) | st.sampled_from(traps)
anything = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
ids = st.integers(-5, 2**70) | st.integers(0, 3) | texts
size = st.lists(st.integers(1, 999), min_size=2, max_size=2)
masks = st.one_of(
    st.lists(st.lists(numbers, max_size=6), max_size=3),
    st.fixed_dictionaries({"size": size, "counts": st.lists(st.integers(0, 99), max_size=5)}),
    st.fixed_dictionaries(
        {"size": size, "counts": st.text("0:<[\\]`o", max_size=30)}, optional={"x": anything}
    ),
)
records = st.lists(
    st.fixed_dictionaries(
        {"image_id": ids, "category_id": ids},
        optional={
            "bbox": st.lists(numbers, min_size=4, max_size=4) | st.none(),
            "score": numbers,
            "id": anything,
            "keypoints": st.lists(numbers, max_size=6),
            "segmentation": masks | st.none(),
            "scores": anything,
            "parts": st.lists(
                st.fixed_dictionaries({"image_id": ids, "score": numbers}), max_size=3
            ),
        },
    ),
    max_size=8,
)


def spell(value, rng):
    def space():
        return rng.choice(["", "", "", " ", " ", "\n", "\r\n\t  "])

    if isinstance(value, Spelled):
        text = value
    elif isinstance(value, dict):
        members = [f"{spell(key, rng)}:{spell(each, rng)}" for key, each in value.items()]
        text = "{" + space() + ",".join(rng.sample(members, len(members))) + "}"
    elif isinstance(value, list):
        text = "[" + space() + ",".join(spell(each, rng) for each in value) + "]"
    elif isinstance(value, str) and value.isascii() and rng.random() < 0.1:
        text = '"' + "".join(f"\\u{ord(letter):04X}" for letter in value) + '"'
    else:
        text = json.dumps(value, ensure_ascii=rng.random() < 0.5)
    return space() + text + space()


def floats(values):
    return [float(value) for value in values]


def assert_same_records(scanned, expected):
    assert len(scanned) == len(expected)
    for name in ("image_id", "category_id"):
        labels = scanned.labels(name)
        assert [labels.values[code] for code in labels.codes] == [each[name] for each in expected]
    others = [{k: v for k, v in each.items() if k not in SCHEMA.names} for each in expected]
    assert scanned.others.records() == others
    for row, record in enumerate(expected):
        for name in SCHEMA.names:
            assert scanned.has(name)[row] == (record.get(name) is not None)
        if "score" in record:
            assert scanned.columns["score"][row] == float(record["score"])
        if record.get("bbox"):
            assert scanned.columns["bbox"][row].tolist() == floats(record["bbox"])
        if "keypoints" in record:
            assert scanned.columns["keypoints"].row(row).tolist() == floats(record["keypoints"])
        if "id" in scanned.columns:
            assert (
                scanned.columns["id"][row] == list(scanned.columns["id"])[row] == record.get("id")
            )
        if "segmentation" in scanned.columns:
            assert_same_mask(scanned.columns["segmentation"], row, record.get("segmentation"))


def assert_same_mask(column, row, mask):
    found = (
        column.forms[row],
        column.numbers.row(row).tolist(),
        column.characters.row(row).tobytes(),
    )
    if mask is None:
        assert found == (NO_MASK, [], b"")
    elif isinstance(mask, list):
        assert found == (POLYGONS, floats(n for part in mask for n in (len(part), *part)), b"")
    else:
        counts = mask["counts"]
        is_string = isinstance(counts, str)
        assert found == (
            (RUN_STRING, [], counts.encode()) if is_string else (RUN_LIST, counts, b"")
        )
        assert column.sizes[row].tolist() == mask["size"]


@settings(max_examples=250)
@given(
    records,
    st.sampled_from(["array", "document", "lines"]),
    st.integers(1, 300) | st.just(1 << 20),
    st.integers(1, 4),
    st.sampled_from(["utf-8"] * 4 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    st.integers(),
    anything,
)
def test_any_spelling_reads_as_in_json(given, layout, block_bytes, threads, encoding, seed, info):
    rng = random.Random(seed)
    if layout == "lines" and given:
        lines = [spell(record, rng) for record in given]
        text, expected = "\n".join(lines), [json.loads(line) for line in lines]
    elif layout == "document":
        images = [{"id": n, "x": [{"a": 1}, {"b": 2}]} for n in range(3)]
        text = spell(
            {"info": info, "annotations": given, "images": images, "categories": [info]}, rng
        )
        expected = json.loads(text)["annotations"]
    else:
        text = spell(given, rng)
        expected = json.loads(text)
    document = scan(text.encode(encoding), block_bytes, threads)
    assert_same_records(document.annotations, expected)
    if layout == "document":
        assert document.images.labels("id").values == [0, 1, 2]
        assert document.categories == json.loads(text)["categories"]


def test_floats_are_correctly_rounded():
    rng = random.Random(0)
    spellings = [
        "0.0",
        "-0.0",
        "1e23",
        "8.41e21",
        "9007199254740993",
        "2.2250738585072011e-308",
        "1e999",
    ]
    for _ in range(20_000):
        value = rng.random() * 10 ** rng.uniform(-70, 70)
        single = struct.unpack("f", struct.pack("f", rng.uniform(0, 2000)))[0]
        digits = rng.randrange(1, 10 ** rng.randint(1, 21))
        # Exactly between two doubles, and one to either side.
        halfway = (2 * rng.randrange(2**52, 2**53) + 1 << rng.randint(0, 9)) + rng.randint(-1, 1)
        spellings += [repr(value), repr(single), f"{digits}e{rng.randint(-80, 80)}", str(halfway)]
        spellings += [f"0.{'0' * rng.randint(0, 9)}{digits}", f"{rng.randrange(2**52, 2**53)}.5"]
    scanned = scan(f'[{{"keypoints": [{",".join(spellings)}]}}]').annotations.columns["keypoints"]
    assert_array_equal(scanned.values.view(np.uint64), np.array(floats(spellings)).view(np.uint64))


@pytest.mark.parametrize("field", ["keypoints", "skipped"])
def test_short_numbers_are_taken_or_refused_as_in_json(field):
    short = ["".join(each) for n in range(1, 5) for each in itertools.product("07./e", repeat=n)]
    around_one_word = [
        f"{'123456789'[:whole]}{mark}{'987654321'[:fraction]}"
        for whole, mark, fraction in itertools.product(range(10), ["", ".", "/", ".0."], range(10))
    ]
    for spelling in filter(None, short + around_one_word):
        text = f'[{{"{field}": [{spelling}, {spelling}]}}]'
        try:
            expected = floats(json.loads(text)[0][field])
        except ValueError:
            with pytest.raises(InputError):
                scan(text)
        else:
            columns = scan(text).annotations.columns
            assert field == "skipped" or columns[field].values.tolist() == expected


@pytest.mark.parametrize("misfit", [None, 0.123456, 21474.84, -21474.84, 1e300, math.inf])
@pytest.mark.parametrize("place", [0, 70, 99])
def test_predicted_keypoints_keep_every_digit_whether_or_not_fixed_point_holds_them(misfit, place):
    rng = random.Random(place)
    poses = [[round(rng.uniform(-21474, 21474), n) for n in range(6)] for _ in range(100)]
    if misfit:
        poses[place][3] = misfit
    text = json.dumps([{"keypoints": pose} for pose in poses])
    column = scan(text, 500, 2, result_schema(["keypoints"])).annotations.columns["keypoints"]
    assert column.arrays[0].itemsize == (8 if misfit else 4)
    assert [column.row(row).tolist() for row in range(100)] == poses
    assert column[np.array([99, 0])].packed().tolist() == poses[99] + poses[0]
    assert column.values.reshape(100, 6).tolist() == poses


DOCUMENT = json.dumps(
    {
        "info": {"a": [True, None, -1.5e-3, "x\\y\u00e9"]},
        "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2}],
        "annotations": [
            {
                "image_id": 1,
                "category_id": "a",
                "bbox": [1, 2.5, 3e2, 4],
                "segmentation": [[1, 2], []],
            },
            {
                "image_id": 2,
                "category_id": 1,
                "x": [{}, {}],
                "bbox": [0, 0, 1, 1],
                "iscrowd": False,
            },
            {"image_id": 2, "category_id": 1, "segmentation": {"size": [1, 2], "counts": "1\\1"}},
        ],
    }
)


@pytest.mark.parametrize("block_bytes", [7, 100, 1 << 20])
def test_a_file_cut_anywhere_is_refused_with_the_position(block_bytes):
    for length in range(1, len(DOCUMENT)):
        with pytest.raises(InputError, match=rf"f\.json.* cut short.* byte {length}\b"):
            scan(DOCUMENT[:length], block_bytes, threads=2)


@pytest.mark.parametrize("shapes", [[], ["masks"]])
def test_whatever_json_refuses_is_refused_with_the_position(shapes):
    rng, refused = random.Random(1), 0
    for _ in range(1500):
        at = rng.randrange(len(DOCUMENT))
        mangled = (
            DOCUMENT[:at]
            + rng.choice(["", *'{}[],:"\\0.e-x\0\n'])
            + DOCUMENT[at + rng.randint(0, 1) :]
        )
        try:
            json.loads(mangled)
        except ValueError:
            refused += 1
            with pytest.raises(InputError, match=r"byte \d+|\[\d\]: \w+ must be"):
                scan(mangled, rng.choice([50, 1 << 20]), 2, annotation_schema(shapes))
    assert refused > 700


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"score": 1}, {"score": 1,}]', r"f.json\[1\] is not valid JSON at byte 27"),
        ('[{"score": 1}] x', "at byte 15"),
        ('[{"score": 1},]', "at byte 14"),
        ('[{"x": [1}}]', "at byte 9"),
        ('[{"score": 1}, {"score": "high"}]', r'f.json\[1\]: score must be a number, not "high"'),
        ('[{"bbox": [1, 2, 3]}]', r"f.json\[0\]: bbox must be four numbers.*\[1, 2, 3\]"),
        ('[{"bbox": [1, 2, 3, 4, 5]}]', "bbox must be four numbers"),
        ('[{"keypoints": [[[1]]]}]', "keypoints must be a list of numbers"),
        ('[{"bbox": [1, null, 3, 4]}]', r"bbox must be four numbers.*null"),
        ('[{"segmentation": {"size": [1, 1]}}]', "segmentation must be"),
        ("[[1, 0, 0, 5, 5, 0.9, 1]]", r"f.json\[0\] must be an object"),
        ('{"info": 1}', "no list of annotations"),
        (" \n", "is empty"),
        ('[{"x": ' + "[" * 100_000, "deeper than the limit of 200"),
        ('{"x": ' + '{"x":' * 100_000, "deeper than the limit of 200"),
    ],
    ids=lambda value: value[:30],
)
def test_messages(text, message):
    with pytest.raises(InputError, match=message):
        scan(text)


def test_a_fault_far_into_a_file_names_its_record_and_byte():
    good = '{"image_id": 1, "bbox": [1, 2, 3, 4]}, '
    with pytest.raises(
        InputError, match=rf"\[5000\] is not valid JSON at byte {5000 * len(good) + 2}"
    ):
        scan("[" + good * 5000 + "{oops}, " + good * 5000 + "{}]", 4096, threads=3)


def test_spellings_that_converters_write():
    text = """[{"score": 1, "score": "0.5", "iscrowd": true, "area": NaN, "bbox": ["1", 2, 3, 4],
                "keypoints": [[1, 2, 2], [3, 4, 0]], "segmentation": [1, 2, 3, 4, 5, 6]}]"""
    columns = scan(text).annotations.columns
    assert (columns["score"][0], columns["iscrowd"][0]) == (0.5, 1)
    assert math.isnan(columns["area"][0])
    assert columns["bbox"].tolist() == [[1, 2, 3, 4]]
    assert columns["keypoints"].values.tolist() == [1, 2, 2, 3, 4, 0]
    assert columns["segmentation"].numbers.values.tolist() == [6, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("size_is_known", [True, False])
def test_columns_that_outgrow_their_estimate_or_start_late(size_is_known):
    given = [
        {"image_id": f"image number {n}", "category_id": 1, "x": "." * 900} for n in range(400)
    ]
    given += [
        {"image_id": n, "category_id": n % 7, "score": n, "keypoints": [n]} for n in range(9000)
    ]
    text = json.dumps(given).encode()
    size = len(text) if size_is_known else None
    reader = DocumentReader(
        io.BytesIO(text), "f", SCHEMA, Workers(2), size=size, block_bytes=300_000
    )
    scanned = reader.read().annotations
    assert scanned.numbers("score", -1).tolist() == [-1] * 400 + list(range(9000))
    assert scanned.columns["keypoints"].lengths.tolist() == [0] * 400 + [1] * 9000
    labels = scanned.labels("image_id")
    assert [labels.values[code] for code in labels.codes] == [each["image_id"] for each in given]


def scanned_or_none(text, *options):
    try:
        return scan(text, *options).annotations
    except InputError:
        return None


@pytest.mark.parametrize("field", ["keypoints", "skipped"])
@pytest.mark.parametrize(
    "spelling",
    [
        *("1E2", "1.5E-2", "-Infinity", "1e18446744073709551617", "1e-18446744073709551617"),
        *(str(2**64), str(10**20 - 1), f"{2**64 / 10:.1f}", "1e64", "1e65", "1e-64", "1e-65"),
        *(f"{start}{odd}1" for start in ("1", "1.5", "-1", "-1.5", "1e1", "1" * 9) for odd in "-:"),
        *("1,\f2", "01", "-01"),
    ],
)
def test_rare_numbers_are_taken_or_refused_as_in_json(field, spelling):
    text = f'[{{"{field}": [{spelling}]}}]'
    try:
        expected = floats(json.loads(text)[0][field])
    except ValueError:
        assert scanned_or_none(text) is None
    else:
        columns = scan(text).annotations.columns
        assert field == "skipped" or columns[field].values.tolist() == expected


@pytest.mark.parametrize("whole_digits", range(1, 20))
def test_nineteen_digits_next_to_a_tie_between_two_doubles(whole_digits):
    rng, spellings = random.Random(whole_digits), []
    for _ in range(1000):
        value = rng.uniform(1, 10) * 10.0 ** (whole_digits - 1)
        tie = Fraction(value) + Fraction(math.ulp(value)) / 2
        digits = int(tie * 10 ** (19 - whole_digits))
        spellings += [f"{digits + step}e{whole_digits - 19}" for step in (0, 1)]
    scanned = scan(f'[{{"keypoints": [{",".join(spellings)}]}}]').annotations.columns["keypoints"]
    assert scanned.values.tolist() == floats(spellings)


def test_every_ascii_character_in_a_string_is_taken_or_refused_as_in_json():
    for inside in (escape + chr(code) for escape in ("", "\\") for code in range(128)):
        text = f'[{{"x": "{inside}"}}]'
        try:
            expected = json.loads(text)
        except ValueError:
            assert scanned_or_none(text) is None
        else:
            assert scan(text).annotations.others.records() == expected


def test_a_key_is_a_field_only_if_all_of_it_agrees():
    # The second record's keys come where the first had fields. U+0173 ends in the byte of "s".
    text = r"""[{"category_id": 1, "sc\u006fre": 2},
                {"category_ix": 3, "\u0173core": 4, "scores": 5, "scor": 6}]"""
    scanned = scan(text).annotations
    assert scanned.has("category_id").tolist() == scanned.has("score").tolist() == [True, False]
    assert scanned.others.records() == [{}, json.loads(text)[1]]


@pytest.mark.parametrize("block_bytes", [1, 1 << 20])
@pytest.mark.parametrize("absent", ["null", "[]", "[ ]", '[1, 1, 1, 1], "bbox": null'])
def test_an_absent_box_is_zeros_and_the_mask_is_read_in_its_place(absent, block_bytes):
    text = f"""[{{"bbox": [1, 2, 3, 4]}}, {{"bbox": {absent}, "segmentation": [[5, 6]]}},
                {{"bbox": [4, 3, 2, 1]}}]"""
    scanned = scan(text, block_bytes, schema=annotation_schema([])).annotations
    assert scanned.has("bbox").tolist() == [True, False, True]
    assert scanned.columns["bbox"].tolist() == [[1, 2, 3, 4], [0, 0, 0, 0], [4, 3, 2, 1]]
    assert scanned.columns["segmentation"].numbers.row(1).tolist() == [2, 5, 6]


def test_a_mask_takes_nothing_from_an_earlier_block():
    sized = {"segmentation": {"size": [2, 3], "counts": "6"}}
    odd = [{"segmentation": {"counts": "6"}}, {"segmentation": {"size": [2, 3, 4], "counts": "6"}}]
    masks = scan(json.dumps([sized] * 40 + [*odd, {}] * 20), 500).annotations.columns[
        "segmentation"
    ]
    assert masks.forms[40:].tolist() == [RUN_STRING, RUN_STRING, NO_MASK] * 20
    assert not masks.sizes[40:][masks.forms[40:] == RUN_STRING].any()


def test_more_records_in_a_block_than_usual():
    for count in range(15, 50):
        scanned = scan(json.dumps([{"area": n} for n in range(count)])).annotations
        assert scanned.columns["area"].tolist() == list(range(count))


def test_nesting_is_taken_up_to_the_limit():
    def nested(levels):
        return f'{{"annotations": [], "info": {"[" * levels}{"]" * levels}}}'

    assert len(scan(nested(200)).annotations) == 0
    assert scanned_or_none(nested(201)) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block_bytes", [3, 64, 1000])
def test_long_values_and_gaps_across_blocks(encoding, block_bytes):
    gap, name = " " * 5000, "猫" * 2000
    records = f'[{gap}{{"image_id": "{name}"}}, {{"image_id": 1}}]'
    text = f'{{"info": {"1234567890" * 30},{gap}"annotations": {records}}}'
    scanned = scan(text.encode(encoding), block_bytes).annotations
    assert scanned.labels("image_id").values == [name, 1]


def test_half_a_character_waits_for_the_next_block_and_is_refused_at_the_end():
    assert len(scan("[{}, {}]".encode("utf-16"), block_bytes=1).annotations) == 2
    with pytest.raises(InputError, match="not valid JSON text"):
        scan("[{}]".encode("utf-16") + b" ")


def test_a_column_that_ends_early_and_one_that_just_outgrows_its_room():
    buffer = Buffer()
    buffer.claim(0, 100, share_read=0.5)[:] = 1
    room = len(buffer.bytes)
    buffer.claim(100, room + 1 - 100, share_read=0.9)[:] = 2
    assert buffer.finish(room + 1).tolist() == [1] * 100 + [2] * (room + 1 - 100)
    buffer = Buffer()
    buffer.claim(0, 100, share_read=0.5)[:] = 1
    assert buffer.finish(1000).tolist() == [1] * 100 + [0] * 900
