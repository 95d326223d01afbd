"""What a trial found."""

from msgspec import Struct


class TrialRow(Struct, frozen=True):
    level: int
    encounter: str
    foes: str
    settings: dict[str, int | str]  # its stunt and its Cleave
    never: float  # chances to win
    best: float
    used: float = 0.0  # the share of the party's turns that go on the stunt
    worth: float | None = None  # as a bonus to hit
    worth_interval: tuple[float | None, float | None] | None = None
    worth_never: float | None = None
    tactics: tuple[str, ...] = ("Everybody attacks.",)
    tries: dict[str, float] = {}  # by each member, in a fight

    @property
    def stunt(self) -> str:
        return str(self.settings["stunt"])

    @property
    def cleave(self) -> int:
        return int(self.settings["cleave"])
