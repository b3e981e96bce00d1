"""Parses XML without expanding entities or touching the network."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import numpy as np
from lxml import etree

from detscore.formats.disk.files import opened
from detscore.tables.arrays import Longs
from detscore.tables.errors import InputError, quoted

Element: TypeAlias = etree._Element

SETTINGS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "collect_ids": False,
    "remove_blank_text": True,
    "remove_comments": True,
    "remove_pis": True,
}
BLOCK_BYTES = 1 << 17
UTF8_DECLARATION = re.compile(rb"<\?xml version=.1\.0.( encoding=.(?i:utf-8).)? ?\?>")
LAST_KNOWN_LINE = 65_535
"""libxml2 keeps an element's line in 16 bits."""


def elements_in(path: str, *tags: str) -> Iterator[Element]:
    """Each with one of these tags, once it is whole. It is then emptied, to keep the tree small."""
    parser: Any = etree.XMLPullParser(tag=tags, **SETTINGS)
    with opened(path) as stream, _naming_faults(path):
        block = _from_declaration(stream.read(BLOCK_BYTES))
        while block:
            parser.feed(block)
            # At an entity that is not defined, lxml stops without raising.
            for fault in parser.feed_error_log.filter_from_fatals():
                raise InputError(f"{path}:{fault.line} is not valid XML: {fault.message}.")
            if not (block := stream.read(BLOCK_BYTES)):
                parser.close()
            for _, element in parser.read_events():
                _refuse_entities(element, path)
                yield element
                element.clear()


def parsed_together(texts: list[bytes], paths: Sequence[str]) -> tuple[Element, Longs]:
    """An element whose children are the files' roots, and what to take from each one's lines.

    One parse of them all frees other threads for far longer than a parse of each does.
    """
    lines = np.cumsum([0, *(text.count(b"\n") for text in texts)])
    bodies = (
        text[found.end() :] if (found := UTF8_DECLARATION.match(text)) else text for text in texts
    )
    with suppress(etree.XMLSyntaxError):
        if lines[-1] < LAST_KNOWN_LINE:
            text = b"<all>%s<end/></all>" % b"<end/>".join(bodies)
            whole = etree.fromstring(text, etree.XMLParser(**SETTINGS))
            # A root and then a mark for each file show that every file was whole by itself.
            ends = list(whole)[1::2]
            if len(whole) == 2 * len(texts) and all(end.tag == "end" for end in ends):
                for end in ends:
                    whole.remove(end)
                return whole, lines[:-1]
    whole = etree.Element("all")
    whole.extend(list(map(_parsed, texts, paths)))
    return whole, np.zeros(len(texts), np.int64)


def _parsed(text: bytes, path: str) -> Element:
    with _naming_faults(path):
        root = etree.fromstring(_from_declaration(text), etree.XMLParser(**SETTINGS))
    _refuse_entities(root, path)
    return root


def _from_declaration(text: bytes) -> bytes:
    """Nothing may come before one, not even a blank line."""
    return text.lstrip() if b"<?xml" in text[:99] else text


@contextmanager
def _naming_faults(path: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if re.search("XML_PARSE_HUGE|huge text node|amplification", error.msg):
            raise InputError(
                f"{path}:{error.lineno} is past a limit on XML: 256 levels of nesting, 10 MB of "
                "text in one place, or entity text many times the file's size."
            ) from None
        raise InputError(f"{path}:{error.lineno} is not valid XML: {error.msg}.") from None


def _refuse_entities(element: Element, path: str) -> None:
    """Text would seem to end at one that was left unexpanded."""
    for entity in element.iter(etree.Entity):
        raise InputError(
            f"{path}:{entity.sourceline} uses the entity {quoted(entity.text)}. As a limit for "
            "safety, only XML's own five are read. Write out its text."
        )
