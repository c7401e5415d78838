"""Runs every formatter and linter over the project, or over the files named."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build/release")


def project_files() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, text=True).splitlines()
    return [name for name in names if Path(name).exists()]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def tidy_commands(files: list[str]) -> list[list[str]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    compiled = {Path(entry["file"]).resolve() for entry in entries}
    sources = [name for name in files if Path(name).resolve() in compiled]
    tidy = ["clang-tidy", "--quiet", "-p", str(BUILD), "--extra-arg=-Wno-unknown-warning-option"]
    return [[*tidy, name] for name in sources]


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
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results += pool.map(passes, tidy_commands(cpp))
    print(f"lint: {sum(results)} of {len(results)} checks are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
