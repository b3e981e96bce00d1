import pytest

from detscore import InputError
from detscore.formats.disk.writing import written_whole


def write(path, text, **options):
    with written_whole(path, **options) as draft:
        draft.write_text(text)


def test_the_file_appears_only_when_the_block_ends(tmp_path):
    target = tmp_path / "new" / "out.json"
    with written_whole(target) as draft:
        draft.write_text("whole")
        assert draft.suffix == ".json"
        assert not target.exists()
    assert target.read_text() == "whole"
    assert list(target.parent.iterdir()) == [target]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "out.json"
    target.write_text("old")

    def interrupted():
        with written_whole(target) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_an_input_is_not_replaced_under_another_spelling(tmp_path):
    labels = tmp_path / "labels.json"
    labels.write_text("labels")
    (tmp_path / "sub").mkdir()
    with pytest.raises(InputError, match="one of the inputs"):
        write(tmp_path / "sub" / ".." / "labels.json", "", inputs=[None, {}, "gone", str(labels)])
    assert labels.read_text() == "labels"


def test_a_path_that_cannot_be_written_gives_one_message(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"out\.json cannot be written"):
        write(tmp_path / "file" / "out.json", "")
    with pytest.raises(InputError, match="is a folder"):
        write(tmp_path, "")
