"""Writes the generated pages of docs/reference.

usage: python -m scripts.manual.references INLIER
"""

import sys
from pathlib import Path

from scripts.manual.commands_page import commands_page
from scripts.manual.config_page import config_page
from scripts.manual.python_page import python_page

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- Written by ./run reference, from the source. Edit that, not this page. -->\n"


def references(program: Path) -> dict[Path, str]:
    pages = {
        "commands": commands_page(program),
        "config": config_page(program),
        "python": python_page(ROOT / "python/inlier"),
    }
    return {ROOT / f"docs/reference/{name}.md": NOTICE + text for name, text in pages.items()}


if __name__ == "__main__":
    for page, text in references(Path(sys.argv[1])).items():
        page.write_text(text)
