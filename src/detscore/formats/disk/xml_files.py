"""Parses XML without expanding entities or touching the network."""

import re
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from lxml import etree

from detscore.formats.disk.files import read_bytes
from detscore.tables.arrays import Longs
from detscore.tables.errors import InputError, quoted

Element: TypeAlias = etree._Element


UTF8_DECLARATION = re.compile(rb"<\?xml version=.1\.0.( encoding=.(?i:utf-8).)? ?\?>")
LAST_KNOWN_LINE = 65_535
"""libxml2 keeps an element's line in 16 bits."""


def read_xml(path: str) -> Element:
    return _parsed(read_bytes(path), path)


def parsed_together(texts: list[bytes], paths: list[str]) -> tuple[Element, Longs]:
    """An element whose children are the files' roots, and what to take from each one's lines.

    One parse of them all frees other threads for far longer than a parse of each does.
    """
    lines = np.cumsum([0, *(text.count(b"\n") for text in texts)])
    bodies = (
        text[found.end() :] if (found := UTF8_DECLARATION.match(text)) else text for text in texts
    )
    with suppress(etree.XMLSyntaxError):
        if lines[-1] < LAST_KNOWN_LINE:
            whole = etree.fromstring(b"<all>%s<end/></all>" % b"<end/>".join(bodies), _parser())
            # A root and then a mark for each file show that every file was whole by itself.
            ends = list(whole)[1::2]
            if len(whole) == 2 * len(texts) and all(end.tag == "end" for end in ends):
                for end in ends:
                    whole.remove(end)
                return whole, lines[:-1]
    whole = etree.Element("all")
    whole.extend(list(map(_parsed, texts, paths)))
    return whole, np.zeros(len(texts), np.int64)


def _parser() -> "etree.XMLParser":
    return etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        collect_ids=False,
        remove_blank_text=True,
        remove_comments=True,
    )


def _parsed(text: bytes, path: str) -> Element:
    try:
        # Nothing may come before a declaration, not even a blank line.
        root = etree.fromstring(text.lstrip() if b"<?xml" in text[:99] else text, _parser())
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}:{error.lineno} is not valid XML: {error.msg}.") from None
    # Text would seem to end at an entity that was left unexpanded.
    for entity in root.iter(etree.Entity):
        raise InputError(
            f"{path}:{entity.sourceline} uses the entity {quoted(entity.text)}. As a limit for "
            "safety, only XML's own five are read. Write out its text."
        )
    return root
