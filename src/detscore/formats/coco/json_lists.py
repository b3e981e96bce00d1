"""Scans a list of records from JSON blocks into columns, on several threads.

Each block is scanned on the guess that it starts with a record. The guess holds if the block
before it ended with one; if not, the two are joined and scanned again.
"""

from typing import Any, NamedTuple

import numpy as np

from detscore.formats.coco.growing import GrowingColumns
from detscore.formats.coco.json_blocks import BLOCK_BYTES, Block, JsonBlocks
from detscore.formats.coco.records import Records, wrong_value
from detscore.formats.coco.schema import OTHERS, Kind, Schema
from detscore.kernels.json_records import Scanner
from detscore.kernels.views import RUN_STRING
from detscore.tables.arrays import Ints, mapped
from detscore.tables.errors import InputError, quoted
from detscore.tables.masks import whole_sizes
from detscore.tables.ragged import Ragged
from detscore.tables.sources import Source
from detscore.workers import Workers


class Scan(NamedTuple):
    """The whole records at the start of a block, and why the scan stopped.

    Its columns lie in the arrays of its `scanner`, which is idle again once they are kept.
    """

    scanner: Scanner
    block: Block
    present: Ints
    columns: dict[str, Any]
    consumed: int
    closed: bool
    fault: int
    faulty_field: int
    faulty_value: int


class ListReader:
    """Reads one array, after its `[`, or JSON Lines up to the end."""

    def __init__(self, blocks: JsonBlocks, source: Source, schema: Schema, in_array: bool) -> None:
        self.blocks = blocks
        self.source = source
        self.schema = schema
        self.start = blocks.offset
        self.in_array = in_array
        self.columns = GrowingColumns(source, schema)
        self.idle: list[Scanner] = []
        self.unfinished: list[Block] = []  # From the start of a record that a block cut off.
        self.last: Scan | None = None  # If it met the end or a fault.

    def read(self, workers: Workers) -> Records:
        def take(scan: Scan) -> bool:
            going = self._take(scan)
            workers.report(f"Reading {self.source.name}", self.blocks.offset, self.blocks.size)
            return going

        self.blocks.next_byte()
        workers.feed(self._scan, self.blocks, take)
        if self.unfinished and not self._stopped():
            self._keep(self._scan(Block.joining(self.unfinished)))
        scan = self.last
        if scan and scan.fault >= 0:
            raise self._error(scan)
        if self.in_array and not (scan and scan.closed):
            raise self.blocks.syntax_error(0, self.source.describe(self.columns.count))
        return self.columns.finish()

    def _stopped(self) -> bool:
        """A fault at the very end of a block is only a record that goes on in the next."""
        scan = self.last
        return scan is not None and (scan.closed or 0 <= scan.fault < scan.block.size)

    def _take(self, scan: Scan) -> bool:
        if self.unfinished:
            self.idle.append(scan.scanner)
            self.unfinished.append(scan.block)
            size = sum(block.size for block in self.unfinished)
            self.blocks.check_size(size, self.source.describe(self.columns.count))
            # Scanning a long record again only when its text has doubled keeps the work linear.
            if size < 2 * self.unfinished[0].size:
                return True
            scan = self._scan(Block.joining(self.unfinished))
        self._keep(scan)
        return not self._stopped()

    def _keep(self, scan: Scan) -> None:
        self.blocks.advance(scan.consumed)
        done, left = self.blocks.offset - self.start, (self.blocks.size or 0) - self.blocks.offset
        # The rate of a short start says little, and could ask for far too much room.
        is_sample = done >= BLOCK_BYTES // 4 and left > 0 and not scan.closed
        self.columns.extend(scan.present, scan.columns, done / (done + left) if is_sample else 1)
        self.unfinished = [scan.block.after(scan.consumed)] if scan.fault >= 0 else []
        self.last = scan if scan.closed or scan.fault >= 0 else None
        self.idle.append(scan.scanner)

    def _error(self, scan: Scan) -> InputError:
        record = self.columns.count
        if scan.faulty_field >= 0:
            at = scan.faulty_value - scan.consumed
            text, _ = self.blocks.value(at, self.source.describe(record))
            # Short and escaped, but without quotes around what is JSON already.
            shown = quoted(text.decode(errors="replace"))[1:].removesuffix("'")
            name = self.schema.names[scan.faulty_field]
            return wrong_value(self.source, record, self.schema, name, shown)
        if scan.fault == scan.consumed and scan.block.text(scan.fault, scan.fault + 1) == b"[":
            return InputError(
                f"{self.source.describe(record)} must be an object with named fields, "
                f"not the list at byte {self.blocks.offset}."
            )
        return self.blocks.syntax_error(scan.fault - scan.consumed, self.source.describe(record))

    def _scan(self, block: Block) -> Scan:
        schema = self.schema
        try:
            scanner = self.idle.pop()
        except IndexError:
            kinds = np.array([kind.scanned_as for kind in schema.kinds.values()], np.int32)
            scanner = Scanner(schema.names, kinds, schema.keep_others, mapped)
        wanted = schema.wanted
        while True:
            scanner.scan(block.padded, block.size, self.in_array, wanted)
            # A missing box is taken from the other shapes, so those are wanted after all.
            if not scanner.in_any & ~wanted or scanner.in_all & schema.bits["bbox"]:
                break
            wanted = schema.everything
        present = np.asarray(scanner.present)[: scanner.rows]
        columns = _found_columns(scanner, block, schema, present, wanted)
        return Scan(
            scanner,
            block,
            present,
            columns,
            scanner.consumed,
            scanner.closed,
            scanner.fault,
            scanner.faulty_field,
            scanner.faulty_value,
        )


def _found_columns(
    scanner: Scanner, block: Block, schema: Schema, present: Ints, wanted: int
) -> dict[str, Any]:
    """Views of what the scanner found."""
    rows = len(present)
    in_any, in_all = scanner.in_any, scanner.in_all
    starts, stops = np.asarray(scanner.starts), np.asarray(scanner.stops)
    columns: dict[str, Any] = {}
    for field, (name, kind) in enumerate(schema.kinds.items()):
        bit = 1 << field
        if not bit & wanted & in_any:
            continue
        if kind is Kind.NUMBER:
            columns[name] = np.asarray(scanner.scalars)[field, :rows]
            continue
        if kind is Kind.BOX:
            columns[name] = np.asarray(scanner.boxes)[:rows]
            if not bit & in_all:
                columns[name][present & bit == 0] = 0
            continue
        values = block.padded if kind in (Kind.LABEL, Kind.TEXT) else np.asarray(scanner.numbers)
        slices = Ragged(values, starts[field, :rows], stops[field, :rows])
        if not bit & in_all:
            slices = slices.only(present & bit != 0)
        if kind is Kind.MASK:
            forms = np.asarray(scanner.mask_forms)[:rows] * (present & bit != 0)
            characters = Ragged(np.asarray(scanner.characters), slices.starts, slices.stops)
            columns[name] = (
                forms,
                whole_sizes(np.asarray(scanner.mask_sizes)[:rows]),
                characters.only(forms == RUN_STRING),
                slices.only(forms != RUN_STRING),
            )
        else:
            columns[name] = slices
    if schema.keep_others and rows:
        ends = np.asarray(scanner.others_stops)[:rows]
        text = np.asarray(scanner.others)
        columns[OTHERS] = Ragged(text, np.concatenate([[0], ends[:-1]]), ends)
    return columns
