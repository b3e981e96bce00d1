"""Reads a JSON stream in blocks, so that a file is never whole in memory."""

import codecs
import json
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from io import BufferedIOBase

import numpy as np

from detscore.kernels.json_records import last_record_start
from detscore.kernels.json_values import MAX_NESTING, PADDING, value_span
from detscore.tables.arrays import Bytes, mapped
from detscore.tables.errors import InputError, quoted

BLOCK_BYTES = 1 << 20
MAX_RECORD_BYTES = 1 << 29
EXCERPT_BYTES = 30
WHITE_SPACE = b" \t\r\n"


class Block:
    """`size` bytes of text, followed by the zeros that the scanner needs."""

    def __init__(self, padded: Bytes) -> None:
        self.padded = padded
        self.size = len(padded) - PADDING

    @classmethod
    def joining(cls, blocks: Sequence["Block"]) -> "Block":
        texts = [block.padded[: block.size] for block in blocks]
        return cls(np.concatenate([*texts, np.zeros(PADDING, np.uint8)]))

    def after(self, count: int) -> "Block":
        return Block(self.padded[count:])

    def text(self, start: int, stop: int) -> bytes:
        return self.padded[start : min(stop, self.size)].tobytes()


class JsonBlocks:
    """The unread text of a stream, as a queue of blocks that each seem to start with a record.

    `offset` is the position in the UTF-8 text at which the first of `unread` starts.
    """

    def __init__(
        self, stream: BufferedIOBase, name: str, size: int | None, block_bytes: int
    ) -> None:
        # Made only to be freed: glibc then keeps freed memory up to this size for reuse. Otherwise
        # it gives the pages of each temporary array back, and faults them in again for the next.
        np.empty(5 * block_bytes // 2, np.uint8)
        self.name = name
        self.size = size
        self.unread: deque[Block] = deque()
        self.offset = 0
        self._stream = stream
        self._block_bytes = block_bytes
        self._ended = False
        self._spare: list[Bytes] = []
        head = stream.read(4)
        encoding = json.detect_encoding(head)
        is_utf8 = encoding.startswith("utf-8")
        self._decoder = None if is_utf8 else codecs.getincrementaldecoder(encoding)()
        self._tail = self._as_utf8(head.removeprefix(codecs.BOM_UTF8), final=False)

    def __iter__(self) -> Iterator[Block]:
        """Reads ahead. Each block stays in `unread` until `advance` passes it."""
        yield from list(self.unread)
        while block := self._read_block():
            self.unread.append(block)
            yield block

    def advance(self, count: int) -> None:
        self.offset += count
        while self.unread and count >= self.unread[0].size:
            count -= self.unread.popleft().size
        if count:
            self.unread[0] = self.unread[0].after(count)

    def next_byte(self, at: int = 0) -> tuple[bytes, int]:
        """The first byte from `at` on that is not white space (none at the end), and its place."""
        while True:
            front = self._front(at + 64)
            text = front.text(at, at + 4096)
            at += len(text) - len(text.lstrip(WHITE_SPACE))
            if not text or text.strip(WHITE_SPACE):
                return front.text(at, at + 1), at

    def value(self, at: int, place: str) -> tuple[bytes, int]:
        """The text of the value that comes next from `at`, and the position after it."""
        wanted = at + 1
        while True:
            front = self._front(wanted)
            start, stop = value_span(front.padded, at)
            # A value or a fault that reaches the block's end may only have been cut off there.
            if max(stop, ~stop) < front.size or front.size < wanted:
                if stop < 0:
                    raise self.syntax_error(~stop, place)
                return front.text(start, stop), stop
            self.check_size(front.size, place)
            wanted = 2 * front.size

    def syntax_error(self, at: int, place: str) -> InputError:
        front = self._front(at + EXCERPT_BYTES)
        if at >= front.size:
            size = self.offset + front.size
            return InputError(f"{place} is cut short: the JSON ends at byte {size}, unfinished.")
        before = front.text(0, at)
        depth = before.count(b"[") + before.count(b"{") - before.count(b"]") - before.count(b"}")
        if depth >= MAX_NESTING:
            return InputError(f"{place} nests JSON deeper than the limit of {MAX_NESTING} levels.")
        excerpt = quoted(front.text(at, at + EXCERPT_BYTES).decode(errors="replace"))
        return InputError(f"{place} is not valid JSON at byte {self.offset + at}: {excerpt}.")

    def check_size(self, size: int, place: str) -> None:
        if size > MAX_RECORD_BYTES:
            raise InputError(f"{place} has a value past the limit of {MAX_RECORD_BYTES >> 20} MB.")

    def _front(self, size: int) -> Block:
        """The first unread block, joined with the next until it has `size` bytes or all of them."""
        blocks: list[Block] = []
        while size > 0 and (block := self.unread.popleft() if self.unread else self._read_block()):
            blocks.append(block)
            size -= block.size
        front = blocks[0] if len(blocks) == 1 else Block.joining(blocks)
        self.unread.appendleft(front)
        return front

    def _read_block(self) -> Block | None:
        if self._ended:
            return None
        kept = len(self._tail)
        # A character of UTF-16 or UTF-32 takes at most twice its bytes in UTF-8.
        room = 2 * self._block_bytes + 4 if self._decoder else self._block_bytes
        padded = self._room(kept + room + PADDING)
        padded.data[:kept] = self._tail
        fresh = self._stream.readinto(padded.data[kept : kept + self._block_bytes]) or 0
        self._ended = not fresh
        size = kept + fresh
        if self._decoder:
            text = self._as_utf8(padded[kept:size].tobytes(), final=self._ended)
            size = kept + len(text)
            padded.data[kept:size] = text
        # The last record is probably unfinished, so it is kept for the next block.
        cut = size if fresh < self._block_bytes else last_record_start(padded, size) or size
        self._tail = padded[cut:size].tobytes()
        padded[cut : cut + PADDING] = 0
        return Block(padded[: cut + PADDING]) if cut or not self._ended else None

    def _room(self, size: int) -> Bytes:
        """In the pages of a block that nothing refers to any more, since new ones cost time."""
        pages = self._spare.pop() if self._spare else None
        if pages is None or len(pages) < size:
            pages = mapped((size + size // 16,), np.uint8)
        room = np.frombuffer(pages.data, np.uint8, size)
        weakref.finalize(room, self._spare.append, pages)
        return room

    def _as_utf8(self, data: bytes, *, final: bool) -> bytes:
        try:
            return self._decoder.decode(data, final).encode() if self._decoder else data
        except UnicodeError as error:
            raise InputError(f"{self.name} is not valid JSON text: {error}.") from None
