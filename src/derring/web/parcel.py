"""A whole table as one zip file: its own file, every file that it names, its drafts and its log."""

import io
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from derring import files, limits
from derring.catalog.definitions import is_path
from derring.errors import FileError, LimitError, quote
from derring.roster.table import DEFAULT, FILES, Pointer
from derring.ruling import history
from derring.ruling.store import copy_of
from derring.web.desk import Desk, readable
from derring.web.editing import Editing
from derring.web.shelf import file_name

_FOLDER = f"{Path(DEFAULT).stem}-files"
_UNPACKED = 10 * limits.PARCEL_BYTES
_MOST_FILES = 500
Put = Callable[[str, bytes], str]  # puts a file somewhere, and gives its new name


def _moved(text: str, read: Callable[[str], bytes], put: Put) -> str:
    """The table's text, with each file that it names moved. A rule's game stays beside the rule."""

    def move(pointer: str, is_rule: bool = False) -> str:
        content = read(pointer)
        if is_rule and is_path(str((rule := Editing(content.decode("utf-8-sig", "replace"))).get("game") or "")):
            rule.set("game", file_name(move(str(PurePosixPath(pointer).parent / rule.get("game")))))
            content = rule.text.encode()
        return put(file_name(pointer), content)

    editing = Editing(text)
    for kind in ("game", "rule"):
        pointer, colon, options = str(editing.get(kind) or "").replace("\\", "/").partition(".toml:")
        if is_path(pointer := pointer + ".toml" * bool(colon)):
            editing.set(kind, move(pointer, kind == "rule") + f":{options}" * bool(colon))
    for kind in FILES:
        listed = editing.get(kind)
        pointers = map(Pointer.of, listed if isinstance(listed, list) else [listed] if listed else [])
        editing.set(kind, [str(each._replace(path=move(each.path.replace("\\", "/")))) for each in pointers] or listed)
    return editing.text


def pack(desk: Desk) -> bytes:
    """Unpacked in a folder, it is a table that derring opens there."""
    parts: dict[str, bytes] = {}

    def put(name: str, content: bytes) -> str:
        while parts.setdefault(f"{_FOLDER}/{name}", content) != content:
            name = f"other-{name}"
        return f"{_FOLDER}/{name}"

    text = _moved(desk.text, lambda pointer: files.read_bytes(desk.path.parent / pointer), put)
    parts = {DEFAULT: text.encode(), **parts}
    parts |= {f"{_FOLDER}/drafts/{path.name}": files.read_bytes(path) for path in desk.drafts().values()}
    parts |= {history.DEFAULT: copy_of(desk.log)} if desk.log.exists() else {}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _unpacked(content: bytes) -> dict[str, bytes]:
    """By their names from the folder that holds the table's file. Nothing is ever written under those names."""
    if not content.startswith(b"PK"):
        return {DEFAULT: content}
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        listed = [part for part in archive.infolist() if part.filename[-1:] not in ("", "/")]
        if len(listed) > _MOST_FILES or sum(part.file_size for part in listed) > _UNPACKED:
            raise LimitError(
                f"That is too large to be a table, which may hold {_MOST_FILES:,} files and {_UNPACKED // 10**6} MB."
            )
        parts = {part.filename: archive.read(part) for part in listed}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError, ValueError):
        raise FileError("That zip file is damaged, so nothing was loaded.") from None
    tables = sorted((name for name in parts if file_name(name) == DEFAULT), key=len)
    if not tables:
        raise FileError(f"That zip file has no {DEFAULT}, so it is not a table.")
    top = tables[0].removesuffix(DEFAULT)
    return {name.removeprefix(top): part for name, part in parts.items() if name.startswith(top)}


def load(desk: Desk, content: bytes) -> str:
    """Make it the table, add its drafts and its rulings to those that are here, and say what became of the old one."""
    parts = _unpacked(content)
    try:
        text = parts[DEFAULT].decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FileError("That is not a table. Choose the zip file that derring gave you, or a derring.toml.") from None

    def read(pointer: str) -> bytes:
        if (found := parts.get(str(PurePosixPath(pointer)))) is None:
            raise FileError(f"That table needs the file {quote(pointer)}. Load a zip file that holds both.")
        return found

    readable(text)
    _moved(text, read, lambda name, _: name)  # so that nothing is written for a table that is not whole
    text, before = _moved(text, read, lambda name, part: desk.pointer(desk.keep(name, part))), desk.text
    if fault := desk.fault(text):
        raise FileError(f"That table was not loaded. {fault}")
    if history.DEFAULT in parts:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "its log").write_bytes(parts[history.DEFAULT])
            history.merge(desk.log, Path(folder, "its log"))
    for name, part in parts.items():
        if PurePosixPath(name).parent.name == "drafts" and name.endswith(".toml"):
            desk.add_draft(PurePosixPath(name).stem, part.decode("utf-8-sig", "replace"))
    is_kept = desk.replace(text, before)
    return "The table is loaded." + " The one before it is kept, and can be brought back below." * is_kept
