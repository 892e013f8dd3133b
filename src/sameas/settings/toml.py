"""Settings as TOML files and as plain dictionaries."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from sameas.errors import InputError
from sameas.settings.checks import check_type, suggest
from sameas.settings.conditions import Condition
from sameas.settings.embedding import Embedding
from sameas.settings.explicit import RULE_SETTINGS, Compare, Explicit, changed
from sameas.settings.options import Column, Settings, SourceSettings, TableSettings

Comments = Mapping[tuple[str, ...], str]

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def load_settings(path: str | os.PathLike[str]) -> Settings:
    """Read a settings file. Raises InputError, naming the file, for anything wrong with it."""
    try:
        content = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the settings file {path}: {reason}. Check the path.") from None
    # Redirecting `sameas inspect` in Windows PowerShell writes UTF-16, with a byte-order mark.
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        settings = settings_from_dict(tomllib.loads(content.decode(encoding)))
    except UnicodeDecodeError:
        raise InputError(f"the settings file {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"the settings file {path} is not valid TOML: {error}. `sameas inspect` prints a file to start from."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if settings.explicit is None:
        return settings
    return replace(settings, explicit=settings.explicit.with_tables_in(Path(path).absolute().parent))


def settings_from_dict(data: Mapping[str, Any]) -> Settings:
    """Settings from nested dictionaries, shaped like the TOML file.

    >>> settings_from_dict({"columns": {"born": {"date_order": "day-first"}}}).columns["born"].date_order
    'day-first'
    """
    return _build(Settings, data, ())


def settings_to_dict(settings: TableSettings) -> dict[str, Any]:
    """Nested dictionaries that `settings_from_dict` accepts, without what is left to inference."""
    data: dict[str, Any] = {}
    for name, value in _stated(settings).items():
        if isinstance(value, TableSettings):
            value = settings_to_dict(value)
        elif isinstance(value, Embedding):
            differing = {key: own for key, own in vars(value).items() if own != getattr(Embedding(), key)}
            value = {key: list(own) if isinstance(own, tuple) else own for key, own in differing.items()}
        elif isinstance(value, Explicit):
            value = _plain(value)
        elif name == "sources":
            value = {key: settings_to_dict(source) for key, source in value.items()}
        elif name == "columns":
            value = {key: _stated(column) if isinstance(column, Column) else column for key, column in value.items()}
        if value != {}:
            data[name] = value
    return data


def dump_settings(settings: Settings, comments: Comments | None = None) -> str:
    """Settings as TOML. `comments` maps the path of a key to a remark on it, and () to one on the whole file.

    >>> print(dump_settings(Settings(columns={"row no": "ignore"}), {("columns", "row no"): "not evidence"}), end="")
    cardinality = "auto"
    match_probability = 0.9
    review_probability = 0.5
    <BLANKLINE>
    [columns]
    "row no" = "ignore"  # not evidence
    """
    comments = comments or {}
    heading = [f"# {_printable(line)}" for line in comments.get((), "").splitlines()]
    return "\n".join([*heading, *_section(settings_to_dict(settings), (), comments)]) + "\n"


def _stated(options: Column | TableSettings) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if value is not None}


def _plain(value: object) -> Any:
    """An explicit model as dictionaries and lists, with each condition in its shortest form."""
    if isinstance(value, Condition) and len(changed(value)) <= 1:
        return value.on or value.by
    if isinstance(value, Explicit | Compare | Condition):
        return _plain(changed(value) or {"levels": ["exact"]})
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _conditions(data: object, path: tuple[str, ...]) -> object:
    """Lists, to any depth, with each table in them made a condition."""
    if isinstance(data, list | tuple):
        return [
            _build(Condition, item, path) if isinstance(item, Mapping) else _conditions(item, path) for item in data
        ]
    return data


def _build[Options: (Column, Embedding, TableSettings, SourceSettings, Settings, Explicit, Compare, Condition)](
    options: type[Options], data: object, path: tuple[str, ...]
) -> Options:
    where = _dotted(path) or "the settings"
    if not isinstance(data, Mapping):
        raise InputError(f"{where} is {data!r}, but must be a table of settings. Write it as a [section].")
    known = [option.name for option in fields(options)]
    values = dict(data)
    for key, value in data.items():
        if key not in known:
            raise InputError(
                f"{key!r} in {where} is not a setting. The settings there are {', '.join(known)}. "
                + suggest(key, known, "Remove it, or move it to the section where it belongs.")
            )
        if key in ("left", "right"):
            values[key] = _build(TableSettings, value, (key,))
        elif key == "sources" and isinstance(value, Mapping):
            values[key] = {name: _build(SourceSettings, one, (key, str(name))) for name, one in value.items()}
        elif key == "embedding":
            values[key] = _build(Embedding, value, (key,))
        elif key == "explicit":
            values[key] = _build(Explicit, value, (key,))
        elif key == "comparisons" and isinstance(value, Mapping):
            values[key] = {name: _build(Compare, one, (*path, key, str(name))) for name, one in value.items()}
        elif key in ("levels", *RULE_SETTINGS):
            values[key] = _conditions(value, (*path, key))
        elif key == "columns" and options is not Embedding:
            check_type(_dotted((*path, key)), value, Mapping, "a table of columns and their roles", optional=False)
            values[key] = {
                name: _build(Column, column, (*path, key, str(name))) if isinstance(column, Mapping) else column
                for name, column in value.items()
            }
    try:
        return options(**values)
    except InputError as error:
        raise InputError(f"in {where}, {error}" if path else str(error)) from None


def _section(data: Mapping[str, Any], path: tuple[str, ...], comments: Comments) -> Iterator[str]:
    inline = path[-1:] == ("columns",) and path[0] != "explicit"
    plain = {key: value for key, value in data.items() if inline or not isinstance(value, dict)}
    if path and plain:
        yield from ("", f"[{_dotted(path)}]")
    for key, value in plain.items():
        comment = comments.get((*path, key))
        yield f"{_key(key)} = {_value(value)}" + (f"  # {_printable(comment)}" if comment else "")
    for key, value in data.items():
        if key not in plain:
            yield from _section(value, (*path, key), comments)


def _dotted(path: tuple[str, ...]) -> str:
    return ".".join(map(_key, path))


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, str):
        return '"' + _printable("".join(_ESCAPES.get(letter, letter) for letter in value)) + '"'
    return str(value).lower()


def _printable(text: str) -> str:
    """Escape what TOML forbids, and what a reader could not see."""
    return "".join(letter if letter.isprintable() else _escaped(ord(letter)) for letter in text)


def _escaped(code: int) -> str:
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
