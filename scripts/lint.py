"""Runs every formatter and linter over the project, or over the files named."""

import argparse
import subprocess
import sys
from pathlib import Path

from scripts.tidy import tidy


def project_files() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, text=True).splitlines()
    return [name for name in names if Path(name).exists()]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="only reformat, in place")
    parser.add_argument("files", nargs="*")
    arguments = parser.parse_args()
    files = arguments.files or project_files()
    cpp = [name for name in files if name.endswith((".cpp", ".hpp"))]
    python = [name for name in files if name.endswith((".py", ".pyi"))]
    typed = [name for name in python if not name.startswith("tests/")]

    if arguments.fix:
        tools = [
            (["clang-format", "-i"], cpp),
            (["ruff", "format"], python),
            (["ruff", "check", "--fix"], python),
        ]
    else:
        tools = [
            (["clang-format", "--dry-run", "--Werror"], cpp),
            (["ruff", "check"], python),
            (["ruff", "format", "--check"], python),
            (["mypy"], typed),
        ]
    results = [passes(tool + names) for tool, names in tools if names]
    if not arguments.fix:
        results += tidy(cpp, Path("build/release"))
    print(f"lint: {sum(results)} of {len(results)} checks are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
