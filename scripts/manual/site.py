"""Builds the manual as a site with search. Its navigation is the contents of docs/index.md.

usage: python -m scripts.manual.site OUT
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
SETTINGS = {
    "site_name": "inlier",
    "use_directory_urls": False,  # So that it opens from a folder, with no server.
    "plugins": ["search", "offline"],
    "theme": {"font": False, "features": ["navigation.sections", "content.code.copy"]},
    "markdown_extensions": [
        "tables",
        {"toc": {"permalink": True}},
        {"pymdownx.arithmatex": {"generic": True}},
        {
            "pymdownx.superfences": {
                "custom_fences": [
                    {
                        "name": "mermaid",
                        "class": "mermaid",
                        "format": "pymdownx.superfences.fence_code_format",
                    }
                ]
            }
        },
    ],
    "extra_javascript": ["https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js"],
}


def contents() -> dict[str, dict[str, str]]:
    """Each part's pages: their paths by their titles."""
    parts = (DOCS / "index.md").read_text().split("\n## ")[1:]
    entry = re.compile(r"(?m)^\| \[(.*?)\]\((.*?)\)")
    return {part.partition("\n")[0]: dict(entry.findall(part)) for part in parts}


def build(out: Path) -> None:
    parts = [
        {part: [{title: path} for title, path in pages.items()]}
        for part, pages in contents().items()
    ]
    settings = SETTINGS | {"nav": [{"Contents": "index.md"}, *parts]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(DOCS, folder / "docs")
        (folder / "mkdocs.yml").write_text(json.dumps(settings))  # JSON is YAML.
        subprocess.run([sys.executable, "-m", "zensical", "build", "-s"], cwd=folder, check=True)
        shutil.copytree(folder / "site", out, dirs_exist_ok=True)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
    print(f"Manual: {sys.argv[1]}/index.html")
