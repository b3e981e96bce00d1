"""Makes names from users' text, which may lead anywhere, or be one name to a disk or a reader."""

import re
from collections.abc import Sequence
from itertools import compress
from unicodedata import normalize

from detscore.formats.disk.folders import SYSTEM_FILES
from detscore.formats.joining.file_names import base_name, without_extension
from detscore.tables.catalogs import Key
from detscore.tables.errors import counted, quoted

LONGEST_BYTES = 200
FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]')
DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)


def safe_names(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """Plain names on every system, distinct from each other and from `taken` in any letter case.

    >>> safe_names(["../up", "NUL", "Cat", "cat"])
    ['_up', '_NUL', 'Cat', 'cat~2']
    """
    plain = list(map(_plain, names))
    counts = dict.fromkeys(map(_folded, taken), 1)
    # A name that needs no change keeps its place against one that is changed into it.
    for at in sorted(range(len(names)), key=lambda at: plain[at] != names[at]):
        wanted = plain[at]
        while _folded(plain[at]) in counts:
            counts[_folded(wanted)] += 1
            plain[at] = f"{wanted}~{counts[_folded(wanted)]}"
        counts[_folded(plain[at])] = 1
    return plain


def image_stems(names: Sequence[str], taken: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """The stem of each image's file, and notes. Folders count only if they tell images apart."""
    paths = list(map(without_extension, names))
    bases = [str(base_name(path)) for path in paths]
    stems = safe_names(bases if len(set(bases)) == len(set(paths)) else paths, taken)
    return stems, renaming_notes("image", names, bases, stems)


def told_apart(names: Sequence[str], spelled: Sequence[str], ids: Sequence[Key]) -> list[str]:
    """A name that is `spelled` as nothing, or as another one, gets its id after it.

    >>> told_apart(["cat ", "cat", " "], ["cat", "cat", ""], [1, 2, 3])
    ['cat (id 1)', 'cat', '(id 3)']
    """
    unchanged = [bool(new) and new == old for old, new in zip(names, spelled, strict=True)]
    taken, distinct = {"", *compress(names, unchanged)}, []
    for name, key, is_unchanged in zip(spelled, ids, unchanged, strict=True):
        distinct.append(
            name if is_unchanged or name not in taken else f"{name} (id {key})".lstrip()
        )
        taken.add(name)
    return distinct


def renaming_notes(
    noun: str, names: Sequence[str], wanted: Sequence[str], given: Sequence[str]
) -> list[str]:
    changed = [at for at, name in enumerate(wanted) if name != given[at]]
    return [
        f"{counted(len(changed), noun)} got another name, to be safe and distinct in this format. "
        f"First: {quoted(names[at])} is now {quoted(given[at])}."
        for at in changed[:1]
    ]


def _plain(name: str) -> str:
    short = FORBIDDEN.sub("_", name).encode()[:LONGEST_BYTES].decode(errors="ignore")
    bare = re.sub(r"^[.\s]+|[.\s]+$", "", short)
    return f"_{bare}" if not bare or DEVICE.match(bare) or bare.lower() in SYSTEM_FILES else bare


def _folded(name: str) -> str:
    return normalize("NFD", name).casefold()
