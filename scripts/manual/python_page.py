"""The Python package's reference, from its signatures and docstrings."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

INTRODUCTION = """\
# Python

Everything that `import inlier` gives. [The guide](../guides/python.md) shows it in use.
"""
Definition = ast.FunctionDef | ast.ClassDef


def definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    """Of several overloads, the last is the implementation."""
    return {node.name: node for node in body if isinstance(node, Definition)}


def signature(name: str, function: ast.FunctionDef) -> str:
    arguments = ast.unparse(function.args).removeprefix("self").removeprefix(", ")
    result = ast.unparse(function.returns) if function.returns else "None"
    arrow = "" if result == "None" else " -> " + result.strip("'")
    if any(ast.unparse(decorator) == "property" for decorator in function.decorator_list):
        return name + arrow
    return f"{name}({arguments}){arrow}"


def described(name: str, node: Definition) -> Iterator[str]:
    members = definitions(node.body) if isinstance(node, ast.ClassDef) else {}
    function = members.get("__init__", node)
    if isinstance(function, ast.FunctionDef):
        yield f"`{signature(name, function)}`\n"
    if text := ast.get_docstring(node):
        yield re.sub(r"(?m)^(\w+(?:, \w+)*): ", r"- `\1`: ", text) + "\n"
    for member, inner in members.items():
        if not member.startswith("_"):
            yield f"### `{name}.{member}`\n"
            yield from described(member, inner)


def python_page(package: Path) -> str:
    modules = {file.stem: ast.parse(file.read_text()) for file in package.glob("*.py")}
    public = {
        alias.name: str(node.module).removeprefix("inlier.")
        for node in ast.walk(modules["__init__"])
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("inlier.")
        for alias in node.names
        if node.module != "inlier.loading"
    }
    parts = [INTRODUCTION]
    for name in sorted(public, key=lambda name: (name[0].isupper(), name)):
        node = definitions(modules[public[name]].body)[name]
        parts += [f"## `{name}`\n", *described(name, node)]
    return "\n".join(parts)
