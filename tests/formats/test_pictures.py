"""The sizes that the kernel reads from headers are those that Pillow and its EXIF tags give."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin

from detscore.formats.disk import picture_sizes as module
from detscore.workers import Workers


def saved(format, turn=None, order=">", **options):
    if turn:
        exif = Image.Exif()
        exif.endian, exif[0x0112] = order, turn
        options["exif"] = exif.tobytes()
    Image.new("RGB", (300, 17)).save(stream := io.BytesIO(), format, **options)
    return stream.getvalue()


def sizes_of(tmp_path, *pictures):
    paths = [tmp_path / f"{at}.jpg" for at in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        path.write_bytes(picture)
    return module.picture_sizes(list(map(str, paths)), Workers())


def test_usual_pictures_need_no_pillow(tmp_path, monkeypatch):
    (remarks := PngImagePlugin.PngInfo()).add_text("Comment", "x" * 9000)
    pictures = [
        saved("JPEG"),
        saved("JPEG", progressive=True),
        saved("JPEG", icc_profile=bytes(100_000)),
        *(saved("JPEG", turn, order) for turn in (1, 3) for order in "<>"),
        saved("PNG"),
        saved("PNG", pnginfo=remarks),
    ]
    monkeypatch.delattr(module, "_pillow_size")
    assert_array_equal(sizes_of(tmp_path, *pictures), [[300, 17]] * len(pictures))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_quarter_turns_swap_the_sides(tmp_path, format, order):
    sizes = sizes_of(tmp_path, *(saved(format, turn, order) for turn in range(1, 9)))
    assert_array_equal(sizes, [[300, 17]] * 4 + [[17, 300]] * 4)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_cut_header_gives_the_size_or_none(tmp_path, format):
    whole = saved(format)
    sizes = sizes_of(tmp_path, *(whole[:stop] for stop in range(200)), whole)
    known = ~np.isnan(sizes[:, 0])
    assert (sizes[known] == [300, 17]).all()
    assert (known[:20].any(), known[-1]) == (False, True)
