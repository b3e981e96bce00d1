"""The sizes of many plain JPEG and PNG files in one call, in a small part of Pillow's time."""

import cython

if not cython.compiled:
    from detscore.kernels.views import (
        BytePointer,
        Bytes,
        CString,
        Longs,
        OutBytes,
        OutFloatRows,
        Size,
        Text,
        Word,
        fclose,
        fopen,
        fread,
        memcmp,
    )

ROOM_BYTES = 1 << 16
"""No segment of a JPEG is longer."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _short(text: Text, at: Size) -> Size:
    high: Size = text[at]
    low: Size = text[at + 1]
    return high << 8 | low


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _may_turn(exif: Text, size: Size) -> cython.bint:
    """Whether any 12 bytes could be the entry for a quarter turn, in either byte order."""
    at: Size
    for at in range(size - 11):
        if _short(exif, at) in (0x0112, 0x1201) and max(exif[at + 8], exif[at + 9]) > 4:
            return True
    return False


def read_sizes(paths: Bytes, starts: Longs, room: OutBytes, sizes_wh: OutFloatRows) -> None:
    """For the files at these NUL-ended paths. It passes over any other kind, and those that EXIF
    may turn."""
    head: BytePointer = cython.address(room[0])
    with cython.nogil:
        for index in range(sizes_wh.shape[0]):
            file = fopen(cython.cast(CString, cython.address(paths[starts[index]])), b"rb")
            if file == cython.NULL:
                continue
            kind: Size = _short(head, 0) if fread(head, 1, 2, file) == 2 else 0
            if kind == 0x8950 and fread(head, 1, 31, file) == 31:
                width: Size = _short(head, 14) << 16 | _short(head, 16)
                height: Size = _short(head, 18) << 16 | _short(head, 20)
                # A chunk is a length, a name, its content and a check of four bytes.
                while fread(head, 1, 8, file) == 8 and memcmp(head + 4, b"eXIf", 4):
                    if memcmp(head + 4, b"IDAT", 4) == 0:
                        sizes_wh[index, 0], sizes_wh[index, 1] = width, height
                        break
                    size: Size = _short(head, 2)
                    if _short(head, 0) or fread(head, 1, size, file) + fread(head, 1, 4, file) < 4:
                        break
            # A segment is 0xFF, a marker, and a length that counts itself.
            while kind == 0xFFD8 and fread(head, 1, 4, file) == 4 and head[0] == 0xFF:
                marker: Size = head[1]
                size = _short(head, 2) - 2
                if (
                    marker == 0xFF
                    or size < 0
                    or fread(head, 1, size, file) < cython.cast(Word, size)
                ):
                    break
                if marker == 0xE1 and _may_turn(head, size):
                    break
                if 0xC0 <= marker <= 0xC2 and size > 5:
                    sizes_wh[index, 0], sizes_wh[index, 1] = _short(head, 3), _short(head, 1)
                    break
            fclose(file)
