"""Finds images by the names of their files, however much of the name is given."""

from collections.abc import Sequence

from detscore.formats.joining.keys import AMBIGUOUS, as_number, look_up, look_up_loosely
from detscore.tables.arrays import Ints
from detscore.tables.catalogs import Images, Key

PICTURE_EXTENSIONS = frozenset({
    "avif", "bmp", "dcm", "dng", "gif", "heic", "jp2", "jpe", "jpeg", "jpg", "mpo", "pfm", "pgm",
    "png", "ppm", "tif", "tiff", "webp",
})  # fmt: skip


def is_picture(name: str) -> bool:
    _, dot, extension = name.rpartition(".")
    return bool(dot) and extension.lower() in PICTURE_EXTENSIONS


def without_extension(name: Key) -> str:
    """Only a picture's extension is one: stems may hold dots."""
    text = str(name).replace("\\", "/")
    head, dot, extension = text.rpartition(".")
    return head if dot and extension.lower() in PICTURE_EXTENSIONS else text


def base_name(key: Key) -> Key:
    return str(key).replace("\\", "/").rpartition("/")[2]


def stem(key: Key) -> Key:
    """The file's name without its folder and its extension, as a number if it is one."""
    return as_number(_text_stem(key))


def find_files(names: Sequence[Key | None], images: Images) -> Ints:
    """By the whole name, then without its extension or folder, then without both."""
    if not images.has_ids and ((exact := look_up(names, images.file_names)) >= 0).all():
        return exact
    by_key = None if images.has_ids else find_names(names, images.keys)
    if by_key is not None and (by_key >= 0).all():
        return by_key
    known = [name or key for name, key in zip(images.file_names, images.keys, strict=True)]
    found = find_names(names, known)
    # A label file may state another picture's name than its own, as after renaming.
    return by_key if by_key is not None and (by_key >= 0).sum() > (found >= 0).sum() else found


def find_names(names: Sequence[Key | None], known: Sequence[Key | None]) -> Ints:
    found = look_up_loosely(names, known, without_extension, base_name, _text_stem, stem, _folded)
    # A number has lost its leading zeros, so it stands for 01.jpg as well as for 1.jpg.
    if int in map(type, names):
        numbers = [name if isinstance(name, int) else None for name in names]
        found[look_up(numbers, [key and stem(key) for key in known]) == AMBIGUOUS] = AMBIGUOUS
    return found


def _text_stem(key: Key) -> str:
    return without_extension(key).rpartition("/")[2]


def _folded(key: Key) -> Key:
    """macOS stores an accented letter as two characters."""
    from unicodedata import normalize

    return normalize("NFC", _text_stem(key))
