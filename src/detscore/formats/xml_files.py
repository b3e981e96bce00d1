"""Parses XML without expanding entities or touching the network."""

from typing import TypeAlias

from lxml import etree

from detscore.formats.files import read_bytes
from detscore.tables.errors import InputError, quoted

Element: TypeAlias = etree._Element


def safe_parser() -> "etree.XMLParser":
    """For one thread."""
    return etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        collect_ids=False,
        remove_blank_text=True,
        remove_comments=True,
    )


def read_xml(path: str, parser: "etree.XMLParser | None" = None) -> Element:
    text = read_bytes(path)
    try:
        # Nothing may come before a declaration, not even a blank line.
        root = etree.fromstring(
            text.lstrip() if b"<?xml" in text[:99] else text, parser or safe_parser()
        )
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}:{error.lineno} is not valid XML: {error.msg}.") from None
    # Text would seem to end at an entity that was left unexpanded.
    for entity in root.iter(etree.Entity):
        raise InputError(
            f"{path}:{entity.sourceline} uses the entity {quoted(entity.text)}. As a limit for "
            "safety, only XML's own five are read. Write out its text."
        )
    return root
