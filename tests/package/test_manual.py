"""The manual keeps up with the code."""

import re

import pytest

from scripts.config_reference import reference
from tests.support.program import BIN, ROOT, inlier

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*.md")])


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_config_reference_is_the_registrys():
    page = (ROOT / "docs/reference/config.md").read_text()
    assert page == reference(BIN / "inlier"), "the keys have changed: run ./run reference"
    listed = re.findall(r"(?m)^    (\S+) ", inlier("list").stdout)
    assert sorted(re.findall(r"(?m)^\| `(.*?)`", page)) == sorted(listed)
    assert {"data.files", "dynamics.file", "agent.batch", "env.steps"} <= set(listed)


def test_the_architecture_names_every_library():
    rows = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs/developing/architecture.md").read_text())
    assert {path.name for path in (ROOT / "libs").iterdir()} <= set(rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
