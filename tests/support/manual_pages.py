"""The README and the manual's pages, as Markdown tokens."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page, *kinds):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    nested = (each for block in blocks for each in [block, *(block.children or ())])
    return [each for each in nested if each.type in kinds]


def fenced(page, *languages):
    return [each.content for each in tokens(page, "fence") if each.info in languages]


def anchors(page):
    """As GitHub makes them from the headings."""
    parts = tokens(page, "heading_open", "inline")
    headings = [parts[at + 1].content for at, each in enumerate(parts) if each.tag]
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
