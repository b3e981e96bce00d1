"""Reads many small files in one call. From Python, each system call gives up the GIL and waits."""

import cython

if not cython.compiled:
    from detscore.kernels.views import (
        Bytes,
        CString,
        Longs,
        OutBytes,
        OutLongs,
        Size,
        fclose,
        feof,
        fopen,
        fread,
        setbuf,
    )


def read_files(paths: Bytes, starts: Longs, texts: OutBytes, sizes: OutLongs) -> None:
    """Reads the files at these NUL-ended paths into `texts`, one after another.

    One that cannot be read to its end gets the size -1.
    """
    with cython.nogil:
        written: Size = 0
        for index in range(sizes.shape[0]):
            sizes[index] = -1
            file = fopen(cython.cast(CString, cython.address(paths[starts[index]])), b"rb")
            if file == cython.NULL:
                continue
            setbuf(file, cython.NULL)
            room: Size = texts.shape[0] - 1 - written
            size: Size = fread(cython.address(texts[written]), 1, room, file)
            if feof(file):
                sizes[index] = size
                written += size
            fclose(file)
