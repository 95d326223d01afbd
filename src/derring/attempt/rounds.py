"""A fight counts rounds only so far, so a rule that would tell later ones apart is refused."""

import re

from derring import limits
from derring.attempt.model import Attempt
from derring.errors import LimitError, quote
from derring.formula.scope import UNKNOWN, Survey
from derring.settings.registry import ROUND


def check_rounds(attempt: Attempt) -> None:
    if not attempt.rule.round_tests:
        return
    known, last = attempt.lookup(typical=True), limits.LAST_ROUND
    written = [int(number) for number in re.findall(r"\b\d{2,4}\b", attempt.rule.text)]
    given = [value for value in attempt.values.values() if isinstance(value, int)]
    later = sorted(
        {*range(last, 5 * last), *(n for n in written + given if n > last), limits.NUMBER, limits.NUMBER + 1}
    )
    surveys = [Survey({**known.given, ROUND.name: number}, known.formulas, known.shifts) for number in later]
    for test in attempt.rule.round_tests:
        values = [value for survey in surveys if (value := test.run(survey)) is not UNKNOWN]
        # A max(...) that rises for ever is no more than the round itself, which is known to stop.
        if len(set(values)) > 1 and not (test.is_limit and values[-1] != values[-2]):
            raise LimitError(
                f"{quote(test.text)} needs to tell later rounds from round {last}, where the count "
                f"stops. Write it so that every round from {last} on is alike, as in round >= {last}."
            ).at(test.where)
