"""Reads a link file's objects into dataclasses, which declare each key once."""

import os
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from inlier import InputError, _native

T = TypeVar("T")
Object = dict[str, Any]

_PLAIN: dict[Any, tuple[tuple[type, ...], str]] = {
    float: ((int, float), "a number"),
    int: ((int,), "a whole number"),
    str: ((str,), "text in quotes"),
    Path: ((str,), "a file's path"),
    Object: ((dict,), "an object in braces"),
}


def joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def refuse_unknown(given: Object, known: list[str], path: str) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"unknown key '{joined(path, key)}'. {_native.suggest(key, known)}")


def parse(kind: type[T], given: object, path: str, folder: Path) -> T:
    """A null key is an absent one. No message quotes a value, which might be a secret."""
    assert is_dataclass(kind)
    if not isinstance(given, dict):
        raise InputError(f"{path or 'the link'}: expected {_described(kind)}.")
    declared = [field for field in fields(kind) if field.init]
    refuse_unknown(given, [field.name for field in declared], path)
    hints, values = get_type_hints(kind), {}
    for field in declared:
        key, value = joined(path, field.name), given.get(field.name)
        if value is not None:
            values[field.name] = _value(hints[field.name], value, key, folder)
        elif field.default is MISSING:
            raise InputError(f"{key} is missing. Give {_described(hints[field.name])}.")
    try:
        return kind(**values)
    except InputError as error:  # Its own checks name a key from where they stand.
        raise InputError(joined(path, str(error))) from None


def _choices(hint: Any) -> list[Any]:
    if get_origin(hint) in (None, Literal, dict):
        return [hint]
    return [choice for choice in get_args(hint) if choice is not NoneType]


def _described(hint: Any) -> str:
    words: list[str] = []
    for choice in _choices(hint):
        if get_origin(choice) is Literal:
            words += [f'"{word}"' for word in get_args(choice)]
        elif is_dataclass(choice):
            keys = ", ".join(field.name for field in fields(choice) if field.init)
            words.append(f"an object with keys among: {keys}")
        else:
            words.append(_PLAIN[choice][1])
    return " or ".join(words)


def _value(hint: Any, given: Any, key: str, folder: Path) -> Any:
    for choice in _choices(hint):
        if get_origin(choice) is Literal:
            if given in get_args(choice):
                return given
        elif choice not in _PLAIN:
            return parse(choice, given, key, folder)
        elif type(given) in _PLAIN[choice][0]:
            if choice is Path and not (folder / given).is_file():
                raise InputError(f"{key}: there is no such file. Paths start from {folder}.")
            return folder / given if choice is Path else given
    raise InputError(f"{key}: expected {_described(hint)}.")


@dataclass
class Secret:
    """Where a password is kept. It never stands in the link file."""

    env: str | None = None
    file: Path | None = None

    def __post_init__(self) -> None:
        if (self.env is None) == (self.file is None):
            raise InputError("env: give either this or file, and not both.")
        if not self.reveal():
            raise InputError(
                "file: it is empty." if self.file else "env: that variable is not set."
            )

    def reveal(self) -> str:
        if self.file is None:
            return os.environ.get(self.env or "", "")
        try:
            return self.file.read_text(encoding="utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeError):
            raise InputError("file: it cannot be read as UTF-8 text.") from None
