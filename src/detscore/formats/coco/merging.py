"""Puts the documents of several JSON shards together as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from detscore.formats.coco.extras import JsonExtras, JsonValues
from detscore.formats.coco.records import Document, Records
from detscore.formats.disk.shards import ShardSource
from detscore.formats.joining.labels import Labels
from detscore.tables.columns import blank_like, whole_column
from detscore.tables.errors import InputError
from detscore.tables.ragged import Ragged


def merged_documents(documents: Sequence[Document], name: str) -> Document:
    """Images and classes may be listed again in each, as long as the listings agree."""
    images = [each.images for each in documents if each.images is not None]
    categories: list[Any] = []
    for each in documents:
        if not isinstance(each.categories, list | None):
            raise InputError(f"{each.name}: categories must be a list.")
        categories += each.categories or ()
    annotations = _merged_records([each.annotations for each in documents], name)
    return Document(
        name, annotations, _merged_records(images, name) if images else None, categories
    )


def _merged_records(parts: Sequence[Records], name: str) -> Records:
    source = ShardSource(name, [part.source for part in parts], list(map(len, parts)))
    fields = {field for part in parts for field in part.columns}
    columns = {
        field: _merged_column([part.columns.pop(field, len(part)) for part in parts], name)
        for field in fields
    }
    members = [part.others.members for part in parts if isinstance(part.others, JsonExtras)]
    others = JsonExtras(Ragged.concatenate(members), name) if members else None
    present = np.concatenate([part.present for part in parts])
    return Records(source, parts[0].schema, present, columns, others)


def _merged_column(parts: list[Any], name: str) -> Any:
    """A shard that lacks the column has its number of rows in its place."""
    model = next(part for part in parts if not isinstance(part, int))
    parts = [_blank(model, part) if isinstance(part, int) else part for part in parts]
    if isinstance(model, Labels):
        firsts = np.cumsum([0, *(len(part.values) for part in parts)], dtype=np.int32)
        codes = [part.codes + first for part, first in zip(parts, firsts, strict=False)]
        return Labels(np.concatenate(codes), [key for part in parts for key in part.values])
    if isinstance(model, JsonValues):
        return JsonValues(Ragged.concatenate([part.text for part in parts]), name)
    return whole_column(parts)


def _blank(model: Any, count: int) -> Any:
    if isinstance(model, Labels):
        return Labels(np.zeros(count, np.int32), [])
    if isinstance(model, JsonValues):
        return JsonValues(Ragged.empty(count, np.uint8), model.name)
    return blank_like(model, count, 0)
