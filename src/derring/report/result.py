"""What every command returns."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from derring.report.blocks import Block
from derring.report.terminal import to_text


class Result(msgspec.Struct, frozen=True, eq=False):
    def report(self) -> Sequence[Block]:
        raise NotImplementedError

    def document(self) -> dict[str, Any]:
        """The same as `to_dict`, except that a long list may be an iterator."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields

    def to_dict(self) -> dict[str, Any]:
        """What --json prints."""
        return {key: list(part) if isinstance(part, Iterator) else part for key, part in self.document().items()}

    def format(self, style: str) -> str:
        """The report as md, csv or html."""
        from derring.report.markup import to_markup

        return to_markup(self.report(), style)

    def __repr__(self) -> str:
        return to_text(self.report())

    def _repr_html_(self) -> str:
        return self.format("html")
