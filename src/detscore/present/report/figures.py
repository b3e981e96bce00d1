"""Plots as SVG that lies in the page and follows its colours."""

import re
from collections.abc import Mapping

from lxml import etree
from markupsafe import Markup

from detscore.present.plots.canvas import FAINT, INK, MUTED
from detscore.present.plots.saving import Plot, as_svg

THEMED = {INK: "ink", MUTED: "muted", FAINT: "line", "#ffffff": "card", "#f5f5f5": "page"}
XLINK = "{http://www.w3.org/1999/xlink}href"


def figures(plots: Mapping[str, Plot]) -> dict[str, Markup]:
    return {name: _inline(as_svg(plot), name) for name, plot in plots.items()}


def _inline(text: str, name: str) -> Markup:
    svg = etree.fromstring(text, etree.XMLParser(remove_comments=True, remove_blank_text=True))
    # Its style sheet would apply to the whole page.
    etree.strip_elements(svg, "{*}style", "{*}metadata")
    for element in svg.iter("*"):
        element.tag = etree.QName(element).localname
        given = {str(key): str(value) for key, value in element.items()}
        # Ids must be unique among all the plots, and nothing refers to those of groups.
        if element.attrib.pop("id", "") and element.tag != "g":
            element.set("id", f"{name}-{given['id']}")
        if element.attrib.pop(XLINK, ""):
            element.set("href", given[XLINK].replace("#", f"#{name}-", 1))
        if "clip-path" in given:
            element.set("clip-path", given["clip-path"].replace("#", f"#{name}-"))
        if "style" in given:
            element.set("style", re.sub("#[0-9a-f]{6}", _themed, given["style"]))
        if "d" in given:
            element.set("d", " ".join(re.sub(r"(\.\d\d)\d+", r"\1", given["d"]).split()))
    etree.cleanup_namespaces(svg)
    svg.set("role", "img")
    svg.set("aria-label", f"Plot: {name.replace('_', ' ')}")
    return Markup(etree.tostring(svg, encoding="unicode"))


def _themed(colour: re.Match[str]) -> str:
    """Any other grey is that of something in the background."""
    is_grey = colour[0][1:3] * 3 == colour[0][1:]
    return f"var(--{THEMED.get(colour[0], 'ghost')})" if is_grey else colour[0]
