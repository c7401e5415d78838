"""The manual keeps up with the code."""

import re

import pytest

from scripts.manual import site
from scripts.manual.references import references
from tests.support.program import BIN, ROOT, inlier

DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS, ROOT / "models/README.md"]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_up_to_date():
    for page, text in references(BIN / "inlier").items():
        assert page.read_text() == text, f"{page.name} is out of date: run ./run reference"


def test_the_config_reference_has_every_key():
    page = (ROOT / "docs/reference/config.md").read_text().partition("## Top level")[2]
    listed = re.findall(r"(?m)^    (\S+) ", inlier("list").stdout)
    assert sorted(re.findall(r"(?m)^\| `(.*?)`", page)) == sorted(listed)
    assert {"data.files", "dynamics.file", "agent.batch", "env.steps"} <= set(listed)


@pytest.mark.parametrize("command", ["run", "export", "reproduce"])
def test_the_commands_reference_has_every_option(command):
    page = (ROOT / "docs/reference/commands.md").read_text()
    section = page.partition(f"\n## `{command}`")[2].partition("\n## ")[0]
    said = inlier(command, "--help").stdout
    assert "| Required |" in section and "REQUIRED" not in section
    assert re.findall(r"(?m)^\| `(--[\w-]+)", section) == re.findall(r"(?m)^ {10}(-\S+)", said)


def test_the_architecture_names_every_library():
    page = (ROOT / "docs/developing/architecture.md").read_text()
    rows = re.findall(r"(?m)^\| `(\w+)` \|", page)
    assert {path.name for path in (ROOT / "libs").iterdir()} <= set(rows)


def test_the_contents_list_every_page():
    listed = [ROOT / "docs" / path for part in site.contents().values() for path in part.values()]
    assert sorted([*listed, ROOT / "docs/index.md"]) == DOCS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
        if page in DOCS:
            assert target.resolve().is_relative_to(ROOT / "docs"), f"the site lacks {path}"


def test_every_page_that_the_source_names_exists():
    patterns = [f"{top}/**/*.{end}" for top in ("libs", "apps", "python") for end in ("?pp", "py")]
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_site_builds_with_search_and_equations(tmp_path):
    site.build(tmp_path)
    assert "Sentinels" in (tmp_path / "search.json").read_text()
    assert 'class="arithmatex"' in (tmp_path / "method/region.html").read_text()
    assert len(list(tmp_path.glob("*/*.html"))) == len(DOCS) - 1
