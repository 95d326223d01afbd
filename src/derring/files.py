"""Reading and writing users' files, with every failure put in a referee's words."""

import os
import re
import stat
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args

import msgspec

from derring import limits
from derring.errors import FileError, LimitError, at_key, quote, suggest

DATA = Path(__file__).parent / "data"
PathLike = str | os.PathLike[str]
Model = TypeVar("Model", bound=msgspec.Struct)

TOO_LOW = "belongs at the top of the file, above the first [heading]."
# Text in double quotes, outside a comment, that has a lone backslash and ends as a file's name does.
_WINDOWS_PATH = (
    r'(?m)^(?:[^#"\n]|"[^"\\\n]*")*+'
    r'("[^"\\\n]{0,200}\\(?![\\"]|u[0-9a-fA-F]{4})[^"\n]{0,200}\.(?i:csv|tsv|xlsx|json|ya?ml|md|txt|toml)")'
)
_OTHER_WORDS = {"if": "when", "condition": "when", "cost": "spend", "result": "stunt", "text": "say", "name": "title"}
_KINDS = {
    "int": "a whole number",
    "float": "a decimal number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


@contextmanager
def touching(path: PathLike, verb: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError) as error:  # the last two: something that cannot be a path
        raise FileError(f"Cannot {verb} {str(path)[:200]}: {getattr(error, 'strerror', error)}.") from None


def read_stream(stream: BinaryIO, name: str, limit: int = limits.FILE_BYTES) -> bytes:
    raw = stream.read(limit + 1)
    if len(raw) > limit:
        raise LimitError(f"{name} is over the limit of {limit // 1_000_000} MB. Split it into smaller files.")
    return raw


def read_bytes(path: PathLike, limit: int = limits.FILE_BYTES) -> bytes:
    with touching(path, "read"), Path(path).open("rb") as stream:
        return read_stream(stream, os.fspath(path), limit)


def read_text(path: PathLike) -> str:
    """A file of settings, which TOML requires to be in UTF-8."""
    try:
        return read_bytes(path, limits.TOML_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(f"{path} is not in the UTF-8 encoding. Save it again as plain text in UTF-8.") from None


def check_spare(path: PathLike, *, overwrite: bool = False) -> None:
    """Refuse a path that cannot be written. An old file there must be empty or sealed, unless told."""
    with touching(path, "write"):
        target = Path(path).resolve()
        target.parent.stat()
        if target.exists() and not (target.is_file() and (overwrite or _is_spare(target))):
            raise FileError(
                f"{path} already exists, and was left as it is. Name another file, or add --overwrite to replace it."
            )


def write(path: PathLike, content: bytes, *, overwrite: bool = False) -> None:
    """Write the whole file, or leave the old one as it was."""
    check_spare(path, overwrite=overwrite)
    with touching(path, "write"):
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode | stat.S_IWUSR)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_spare(file: Path) -> bool:
    """Whether nothing of the user's would go with it."""
    from derring.seal import is_sealed

    found = file.stat()
    if not found.st_mode & stat.S_IWUSR or found.st_size > limits.SEALED_BYTES:
        return False
    return not found.st_size or is_sealed(file.read_bytes())


def parse_toml(text: str) -> dict[str, Any]:
    if len(text) > limits.TOML_BYTES or re.search(r"\.(?:[^.\n=]{0,80}\.){40}[^\n=]{0,80}[=\]]", text):
        raise LimitError("it is too long or too deeply nested for a file of settings.")
    if "\\" in text and (path := re.search(_WINDOWS_PATH, text)):  # in which \t would be a tab, and \U a mistake
        raise FileError(f"{path[1]} has backslashes. Use single quotes for it: '{path[1][1:-1]}'.")
    try:
        return tomllib.loads(text)
    except (RecursionError, ValueError) as error:
        from derring.punctuation import explain

        raise explain(text, str(error)) from None


def lower_keys(data: object) -> dict[str, Any]:
    """A TOML table with its keys in lower case."""
    if not isinstance(data, Mapping):
        raise FileError(f"expected a table of name = value lines, not {quote(data)}.")
    lowered = {str(key).strip().lower(): value for key, value in data.items()}
    if len(lowered) < len(data):
        raise FileError("two keys differ only in capital letters. Keep one.")
    return lowered


def convert(data: object, model: type[Model], above: Iterable[str] = ()) -> Model:
    """A TOML table as a model. `above` are the file's top-level keys, which people often write too low."""
    table = lower_keys(data)
    meant = {word: key for word, key in _OTHER_WORDS.items() if key in model.__struct_encode_fields__}
    for key in table:
        if key not in model.__struct_encode_fields__:
            remedy = f"It {TOO_LOW}" if key in above else suggest(meant.get(key, key), model.__struct_encode_fields__)
            with at_key(key):
                raise FileError(f"there is no key {quote(key)} here. {remedy}")
    try:
        return msgspec.convert(table, model)
    except msgspec.ValidationError as error:
        fault, _, path = str(error).partition(" - at `$.")
        key = re.split(r"[\[.`]", path)[0]
        with at_key(key):
            if fault.startswith("Invalid enum value"):
                (kind,) = (field.type for field in msgspec.structs.fields(model) if field.encode_name == key)
                raise FileError(f"{key} cannot be {quote(table[key])}. {suggest(table[key], get_args(kind))}") from None
            raise FileError(_misfit(fault, key, table.get(key), is_inside="[" in path)) from None


def _misfit(fault: str, key: str, given: object, *, is_inside: bool) -> str:
    if missing := re.search("missing required field `(.*)`", fault):
        return f'it needs a line "{missing[1]} = ...".'
    if not (wanted := re.match("Expected `(.*?)`, got", fault)):
        return f"{quote(key)} has a value that it cannot take. {fault.replace('`', '')}."
    kinds, cure = wanted[1].split(" | "), ""
    if "array" in kinds and isinstance(given, dict):
        cure = f" If it is a heading, give it double brackets: [[{key}]]."
    elif "object" in kinds and isinstance(given, list):
        cure = f" If it is a heading, give it single brackets: [{key}]."
    elif "object" in kinds and not is_inside:
        cure = f" Write it as {key} = {{ name = 1 }}."
    elif isinstance(given, str) and re.fullmatch(r"true|false|-?\d+", given.lower()):
        cure = f" Leave out the quotes: {key} = {given.lower()}."
    sorts = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS)
    return f"{quote(key)} must {'hold' if is_inside else 'be'} {sorts}.{cure}"
