"""Finds installed fonts for letters that matplotlib's own lacks, such as Chinese ones."""

from functools import cache
from typing import Any

OWN_FONT = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """matplotlib takes each letter from the first that has it. The last serves SVG viewers."""
    found = (family_with(letter) for letter in text if not letter.isascii())
    return list(dict.fromkeys([OWN_FONT, *filter(None, found), "sans-serif"]))


@cache
def family_with(letter: str) -> str | None:
    return next((name for name, path in _installed() if ord(letter) in _letters(path)), None)


@cache
def _installed() -> list[tuple[str, Any]]:
    from matplotlib.font_manager import fontManager

    # Last Resort has a placeholder for every letter.
    plain = {
        font.name: font.fname
        for font in sorted(fontManager.ttflist, key=lambda font: font.weight == 400)
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    }
    return sorted(
        plain.items(), key=lambda font: (font[0] != OWN_FONT, "Sans" not in font[0], font)
    )


@cache
def _letters(path: Any) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # matplotlib's list outlives fonts that are removed.
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
