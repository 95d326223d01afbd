"""A bestiary or a sheet, whatever kind of file it is. One with a structure is parsed, and never scanned as prose."""

import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from derring import files
from derring.errors import FileError, place
from derring.roster.reader import sheet, structured
from derring.roster.reader.block import StatBlock
from derring.roster.reader.cutter import passages, split_blocks
from derring.roster.reader.mention import Mention, rough
from derring.roster.reader.record import Record
from derring.text import key

_PASTE = "Open it, and paste its text into derring or into a .txt file."
_SAVE_AS = "Save it as .xlsx or as CSV."
_FOREIGN = {  # by how the file's name ends, or how its bytes begin
    (".pdf", b"%PDF"): ("a PDF", _PASTE),
    (".docx", ".doc", ".odt", ".pages", ".rtf", b"{\\rtf"): ("a word processor's document", _PASTE),
    (".html", ".htm", ".epub", b"<!DOCTYPE", b"<!doctype", b"<html"): ("a web page or an e-book", _PASTE),
    (".xml", b"<?xml"): ("XML", "Export the monsters as text, CSV or JSON."),
    (".xls", ".ods", ".numbers", b"\xd0\xcf\x11\xe0"): ("a spreadsheet or document of another kind", _SAVE_AS),
    (".png", ".jpg", ".jpeg", ".gif", ".webp", b"\x89PNG", b"\xff\xd8\xff"): ("a picture", "Type or paste its text."),
    (".zip", ".gz", ".7z", b"\x1f\x8b"): ("an archive", "Unpack it, and give the file that is inside."),
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits, since the signs in stat blocks look like mess in any
_JSON = re.compile(r'\s*(?:\[\s*)*\{\s*"')
_EMBEDDED = re.compile(
    r"\A\s*---\n(?P<front>\w[^\n]*:.*?\n)---$|^``` ?(?P<kind>statblock|ya?ml|json) *\n(?P<fenced>[^`]*)^```",
    re.S | re.M,
)


def decode(raw: bytes) -> str:
    """Text in any of the encodings that Excel and Notepad write."""
    from charset_normalizer import from_bytes

    fits = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    found = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if found is None or "\0" in (text := str(found)):
        raise FileError(f"it is not text, nor a sheet. {_PASTE}")
    return text


class Document:
    """A file, or text that was pasted. `name` says what kind it is, and where a mistake was made."""

    def __init__(self, content: bytes | str, name: str = "") -> None:
        self.name, self.suffix = name, Path(name).suffix.lower()
        self.text, self.workbook = "", b""
        with place(name):
            if isinstance(content, bytes):
                self._refuse_foreign(content)
            if isinstance(content, bytes) and (self.suffix in (".xlsx", ".xlsm") or content.startswith(b"PK\3\4")):
                self.workbook = content
            else:
                self.text = (content if isinstance(content, str) else decode(content)).replace("\r\n", "\n")

    def _refuse_foreign(self, raw: bytes) -> None:
        for signs, (kind, remedy) in _FOREIGN.items():
            if self.suffix in signs or raw.startswith(tuple(sign for sign in signs if isinstance(sign, bytes))):
                raise FileError(f"it is {kind}, which derring cannot read. {remedy}")

    @cached_property
    def _data(self) -> object:
        """What it holds, if it is JSON, YAML or TOML."""
        if self.suffix in (".json", ".jsonl") or _JSON.match(self.text):
            return structured.parse_json(self.text)
        if self.suffix in (".yaml", ".yml"):
            return structured.parse_yaml(self.text)
        return files.parse_toml(self.text) if self.suffix == ".toml" else None

    @cached_property
    def _rows(self) -> list[Record] | None:
        """Its rows, if it is a sheet."""
        if self.workbook:
            return sheet.read_xlsx(self.workbook)
        first = self.text[:2000].strip().partition("\n")[0]
        is_sheet = self.suffix in (".csv", ".tsv") or (
            not re.search(r"\d", first[:9]) and sheet.separator_of(first, ",;")
        )
        return sheet.read_csv(self.text) if is_sheet else None

    def records(self) -> list[Record]:
        """Its rows or objects. Text that has no other structure is taken for a sheet."""
        with place(self.name):
            found = structured.records_in(self._data) if self._data is not None else self._rows
            return [record for record in (sheet.read_csv(self.text) if found is None else found) if not record.is_total]

    def blocks(self, name: str = "") -> list[StatBlock]:
        """Its monsters. With a `name`, the parts that never mention it are passed over, to save time."""
        mention = Mention(name)
        with place(self.name):
            if self._data is not None:
                return [record.block() for record in structured.records_in(self._data, mention)]
            if self._rows is not None:
                rows = (row for row in self._rows if mention.is_in(rough(",".join(row.cells))))
                return [row.block() for row in rows if not row.is_total]
            return self._in_text(mention) or ([] if name else split_blocks(self.text, at_least_one=True))

    def _in_text(self, mention: Mention) -> list[StatBlock]:
        """A monster that front matter or a fenced block gives, and that the text then prints again, is one monster."""
        parsed = [record.block() for record in self._embedded()]
        by_name, found = {key(block.name): block for block in parsed}, list(parsed)
        for passage, letters in self._passages:
            for block in split_blocks(passage) if mention.is_in(letters) else ():
                if twin := by_name.get(key(block.name)) or (parsed[0] if parsed and not block.name else None):
                    twin.absorb(block)
                else:
                    found.append(block)
        return found

    @cached_property
    def _has_embedded(self) -> bool:
        return "```" in self.text or "---" in self.text[:20]

    @cached_property
    def _passages(self) -> list[tuple[str, bytes]]:
        text = _EMBEDDED.sub(_title, self.text) if self._has_embedded else self.text
        return [(passage, rough(passage)) for passage in passages(text)]

    def _embedded(self) -> Iterator[Record]:
        for found in _EMBEDDED.finditer(self.text) if self._has_embedded else ():
            above = "\n" * self.text.count("\n", 0, found.start()) if found["front"] else ""
            parse = structured.parse_json if found["kind"] == "json" else structured.parse_yaml
            headings = re.findall(r"^#+ (.*)", self.text[max(0, found.start() - 500) : found.start()], re.M)
            data = parse(above + (found["front"] or found["fenced"]))
            for record in structured.records_in(data):
                name = record.name or (headings[-1] if headings else Path(self.name).stem)
                yield record._replace(cells=(name, *record.cells[1:]))


def _title(embedded: re.Match[str]) -> str:
    """Of front matter the text keeps only the title, which may name the monster below it."""
    title = re.search(r"(?mi)^(?:name|title): *[\"']?([^\"'\n]+)", embedded["front"] or "")
    return f"# {title[1]}" if title else ""


def open_source(path: files.PathLike) -> Document:
    return _source(files.read_bytes(path), os.fspath(path))


@lru_cache(maxsize=8)  # the page asks for the same files with every ruling
def _source(raw: bytes, name: str) -> Document:
    return Document(raw, name)
