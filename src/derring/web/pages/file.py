"""The table's file as text, for mending a mistake in it without another program."""

from typing import Any

from derring.errors import DerringError, FileError
from derring.web.visit import Visit, digest


def show(visit: Visit) -> dict[str, Any]:
    desk = visit.desk
    try:
        saved = desk.text
    except DerringError as error:
        raise FileError(f"{error} Or move it away, to start a new table.") from None
    was = visit.raw("was")
    is_edited = "text" in visit.fields and digest(visit.raw("text")) != was
    text, was = (visit.raw("text"), was) if is_edited else (saved.replace("\r\n", "\n"), _mark(saved))
    fault = desk.fault(text)
    with visit.trying():
        if visit.verb == "revert":
            visit.go("#table")
        elif visit.verb == "save" and _mark(saved) not in (was, digest(text)):
            was = _mark(saved)
            raise FileError("The file was changed elsewhere meanwhile. Save again to put this text in its place.")
        elif visit.verb == "save" and not fault:
            desk.replace(text, saved)
            visit.go("#table")
        if fault:
            raise fault
    return {"text": text, "was": was, "line": fault.line if fault else 0}


def _mark(text: str) -> str:
    return digest(text.replace("\r\n", "\n"))
