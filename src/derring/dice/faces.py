"""Where a ruling's faces come from: chance, the players' own dice, or a question at the terminal."""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct

from derring.dice.notation import plain
from derring.errors import InputError, MissingError, quote, suggest

Given = str | int | Iterable[int] | Mapping[str, int | Iterable[int]]
Ask = Callable[[str, Callable[[str], Any]], Any]  # puts a question until the reader accepts the answer


class Die(Struct, frozen=True, gc=False):
    name: str
    sides: int
    face: int


class Faces:
    def __init__(self, given: Given | None, seed: int | None, ask: Ask | None) -> None:
        self.chance = random.Random(seed) if given is None else None
        self.waiting = [] if given is None else _listed(given)
        self.ask = ask
        self.rolled: list[Die] = []

    def has(self, name: str, count: int = 1) -> bool:
        """Whether that many faces can be had without asking."""
        return self.chance is not None or sum(owner in ("", name) for owner, _ in self.waiting) >= count

    def take(self, name: str, sides: int) -> int:
        def checked(text: str) -> int:
            face = 100 if text.strip() == "00" else int(text) if re.fullmatch(r"\s*\d{1,4}\s*", text) else 0
            if not 1 <= face <= sides:
                raise InputError(
                    f'The "{name}" die is a d{sides}, which has no face {quote(text)}. Give each die, 1 to {sides}.'
                )
            return face

        if self.chance:
            face = self.chance.randint(1, sides)
        elif self.has(name):
            owners = [owner for owner, _ in self.waiting]
            face = checked(self.waiting.pop(owners.index(name if name in owners else ""))[1])
        elif self.ask:
            face = self.ask(f'Roll the "{name}" d{sides}', checked)
        else:
            raise MissingError(f'The "{name}" die, a d{sides}, is needed as well. Add its face to the dice.')
        self.rolled.append(Die(name, sides, face))
        return face

    def check_names(self, names: list[str]) -> None:
        for name, _ in self.waiting:
            if name and name not in names:
                raise InputError(f"There is no die {quote(name)}. {suggest(name, names)}")

    def unused(self) -> tuple[int, ...]:
        return tuple(int(face[:9]) for _, face in self.waiting)


def _listed(given: Given) -> list[tuple[str, str]]:
    """Each face with the name of its die, or with none."""
    if isinstance(given, Mapping):
        return [(str(name).lower(), face) for name, faces in given.items() for _, face in _listed(faces)]
    if not isinstance(given, str):
        given = ",".join(map(str, given if isinstance(given, Iterable) else [given]))
    listed, owner = [], ""
    for item in re.findall(r"[^\s,;]+", re.sub(r" ?[=:] ?", "=", plain(given).lower())):
        name, _, face = item.rpartition("=")
        owner = name or owner  # damage=3,4 gives both faces to the damage
        if not re.fullmatch("[0-9]+", face):
            raise InputError(f"{quote(item)} is not the face of a die. Write dice as 12,4 or as first=12,second=4.")
        listed.append((owner, face))
    return listed
