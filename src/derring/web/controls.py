"""The control for a setting, made from its entry in the registry or in a rule's file."""

import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from derring.catalog.games import Playing
from derring.settings.kinds import Number, Word
from derring.settings.model import AnySetting
from derring.settings.registry import AC, FOE_STANCE, STANCE
from derring.text import capital, plain


class Control(Struct):
    name: str
    label: str
    value: str = ""
    options: Mapping[str, str] | None = None  # by value, the words of each; None for a box to type in
    hint: str = ""  # what it is taken as while it is left empty
    help: str = ""
    offered: tuple[str, ...] = ()  # words that a box takes, besides numbers
    doubt: str = ""
    is_secret: bool = False  # it holds one of the foe's numbers

    def guard(self, doubt: object, is_hiding: bool) -> "Control":
        """Mark it as unsure, if it is, and keep a secret out of its hint and its mark."""
        is_hidden = is_hiding and self.is_secret
        self.doubt = "" if not doubt else "derring is unsure of this." if is_hidden else f"Unsure, since {doubt}."
        self.hint = "" if is_hidden else self.hint
        return self


def label(setting: AnySetting) -> str:
    return setting.title or capital(setting.label.removeprefix("the ").replace("_", " "))


def shown(setting: AnySetting, value: object, playing: Playing) -> str:
    """A value as its control holds it."""
    if value is None:
        return ""
    if setting is AC and isinstance(value, int):
        return playing.counting.typed(value)
    return setting.in_words(value)


def control(setting: AnySetting, name: str, value: str, playing: Playing, usual: object = None) -> Control:
    """`usual` is what holds while it is left empty."""
    hint, choices = shown(setting, setting.default if usual is None else usual, playing), _choices(setting, playing)
    options = None
    if choices:
        options = {"": f"usual: {hint}" if hint else "not given"} | {
            each: each.replace("-", " ") for each in (*choices, value) if each
        }
    told = setting.help.replace("`", "")
    offered = () if options else tuple(word for word in setting.words if word != "false")
    is_secret = setting.owner == "target" and not options
    return Control(name, label(setting), value, options, hint, told, offered, is_secret=is_secret)


def class_control(name: str, value: str, playing: Playing) -> Control:
    return Control(name, "Class", value, {"": "none"} | {each: each for each in (*playing.game.classes, value) if each})


def _choices(setting: AnySetting, playing: Playing) -> Iterable[str]:
    if setting.is_flag:
        return "yes", "no"
    if setting in (STANCE, FOE_STANCE):
        return list(playing.game.stances)
    if isinstance(setting.kind, Word):
        return setting.kind.choices
    words = {number: word for word, number in reversed(list(setting.words.items()))}
    is_whole = isinstance(setting.kind, Number) and len(words) == setting.kind.most - setting.kind.least + 1
    return list(reversed(words.values())) if is_whole else ()


def swept(text: str) -> str:
    """People write a range as "1 to 9" or "1-9"."""
    return re.sub(r"(?<=\d) ?(?:to|-) ?(?=-?\d)", "..", plain(text))
