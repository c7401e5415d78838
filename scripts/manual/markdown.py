"""Plain text, for a page of Markdown."""

import re


def escaped(text: str) -> str:
    return re.sub(r"([\\`*|<\[])", r"\\\1", text)
