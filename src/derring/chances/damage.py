"""What a blow deals. Odds and fights both ask here, so they cannot disagree."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from derring.catalog.stunts import Effect
from derring.chances.grid import Array
from derring.dice.notation import Dice
from derring.dice.weights import dice_weights, halved, harm


class Blow(NamedTuple):
    weapon: Dice | None = None
    effects: tuple[Effect, ...] = ()
    half_weapon: bool = False  # the weapon blow is itself the stunt, in its lesser form
    reduction: int = 0

    def chances(self) -> Array:
        """The chance of each amount of damage, from 0 up."""
        parts = [(effect.damage, effect.half) for effect in self.effects if effect.damage]
        parts += [(self.weapon, self.half_weapon)] if self.weapon else []
        return _chances(tuple(parts), 0 if any(effect.bypass for effect in self.effects) else self.reduction)

    def mean(self) -> float:
        chances = self.chances()
        return float(chances @ np.arange(len(chances)))


@lru_cache(maxsize=4096)
def _chances(parts: tuple[tuple[Dice, bool], ...], reduction: int) -> Array:
    chances: Array = np.ones(1)
    for dice, half in parts:
        weights = dice_weights(dice)
        total = sum(weights.values())
        amounts = [halved(harm(amount)) if half else harm(amount) for amount in weights]
        chances = np.convolve(chances, np.bincount(amounts, [weight / total for weight in weights.values()]))
    if parts and reduction:
        chances = np.bincount([harm(amount - reduction) for amount in range(len(chances))], chances)
    return chances
