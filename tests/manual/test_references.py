"""What the manual points to exists, and what exists is in the manual."""

import re

import pytest

import detscore
from detscore.cli.main import COMMANDS, commands
from support.manual_pages import PAGES, ROOT, anchors, tokens

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

OPTIONS = {
    option
    for name in COMMANDS
    for parameter in commands.get_command(None, name).params
    for option in parameter.opts
    if option.startswith("--")
}


def links(page):
    found = tokens(page, "link_open", "image")
    targets = (each.attrGet("href") or each.attrGet("src") for each in found)
    return [target.partition("#") for target in targets if "://" not in target]


def code(page):
    found = tokens(page, "code_inline", "fence")
    return [line for each in found for line in each.content.splitlines()]


def options(lines):
    return {option for line in lines for option in re.findall(r"--[a-z][a-z-]*", line)}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for name, _, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme, *manual = PAGES
    assert set(manual) <= {ROOT / name for name, _, _ in links(readme)}


@each_page
def test_options_and_make_targets_exist(page):
    ours = [line for line in code(page) if line.startswith(("--", "detscore ", *COMMANDS))]
    scripts = (path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/*.py"))
    assert options(ours) <= OPTIONS | options(scripts) | {"--help", "--version"}
    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    assert {line.split()[1] for line in code(page) if line.startswith("make ")} <= set(targets)


def test_every_option_and_public_name_is_mentioned():
    lines = [line for page in PAGES for line in code(page)]
    assert OPTIONS - options(lines) <= {"--format"}  # Another spelling of convert's --to.
    words = set(re.findall(r"\w+", " ".join(lines)))
    assert set(detscore.__all__) - words == {"__version__"}
