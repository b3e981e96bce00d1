import gzip

import pytest

from detscore import InputError
from detscore.formats.disk.batches import ROOM_BYTES, read_batch


def test_many_files_read_as_each_alone_does(tmp_path):
    texts = [b"x" * size for size in (0, 5, ROOM_BYTES + 1, ROOM_BYTES - 6, 0, 3)]
    texts += [b"%d" % number for number in range(9)]
    paths = [tmp_path / f"снимок {number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text)
    paths[-2].write_bytes(gzip.compress(texts[-2]))
    assert read_batch(list(map(str, paths))) == texts


@pytest.mark.parametrize("name", ["absent.txt", "."])
def test_a_file_that_cannot_be_read_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        read_batch([str(tmp_path / name)])
