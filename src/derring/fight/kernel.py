"""The rules of a round, with no chance in them.

A fight moves from stop to stop: a roll for initiative, a blow, a round's bleeding or a test of morale. At each, a
driver calls `aim`, then `offer` for the block of rows that can follow, and then `step` to apply one of them.

`arena` is the compiled fight, which never changes. `turn` says what happens next, and `bodies` how each combatant
stands. layout.py has their fields. Sides are 0 and 1, so `side ^ 1` is the enemy.
`0 + x` makes a signed number of an unsigned field.
"""

from numpy import uint32, uint64

from derring.chances.folding import Array
from derring.fight.jit import seldom, shared
from derring.fight.layout import (
    ABSENT,
    BLEED,
    BLOODIED,
    BY_ENEMY,
    BY_ITSELF,
    DOWN,
    FALLING,
    FLED,
    INITIATIVE,
    INITIATIVE_BLOCK,
    MORALE,
    MORALE_BLOCK,
    OVER,
    PLAIN,
    STRIKE,
    UNHURT,
    UP,
    Arena,
    Packed,
)


@shared
def begin(arena: Arena, turn: Packed, bodies: Array) -> None:
    """Set up a state whose hit points are already in place. Whoever has none is not there."""
    turn.odd = turn.round = 0
    for side in range(2):
        turn.standing[side], turn.tested[side], turn.focus[side] = arena.sides[side].size, 0, 0
    for who in range(1, len(arena.units)):
        body = bodies[who]
        body.status, body.place, body.ring, body.half = UP, who, who, body.hp >> 1
        body.marks = body.pending = body.spent = body.drained = body.sudden = body.turns = 0
        for bit in range(len(arena.durations)):
            body.timers[bit] = 0
    for who in range(1, len(arena.units)):
        if not bodies[who].hp or arena.units[who].nerve == 2:  # which never fights
            _remove(arena, turn, bodies, who, FLED if bodies[who].hp else ABSENT)
    for side in range(2):
        turn.willing[side] = turn.standing[side] * arena.sides[side].can_flee
    _new_round(turn)


@shared
def _decided(turn: Packed) -> bool:
    return bool(turn.standing[0] == 0 or turn.standing[1] == 0)


@shared
def result(turn: Packed) -> int:
    """0 if the party won, 1 if it lost, 2 for a draw."""
    if (turn.standing[0] > 0) == (turn.standing[1] > 0):
        return 2
    return 0 if turn.standing[0] > 0 else 1


@shared
def aim(arena: Arena, turn: Packed, bodies: Array, fraction: uint64) -> None:
    """Give a new blow its target and its move. `fraction`, a whole number of 32 bits, settles a random pick."""
    if turn.phase != STRIKE or turn.target:
        return
    start = arena.sides[turn.side ^ 1].start
    if arena.sides[turn.side].random:
        pick = fraction * turn.standing[turn.side ^ 1] >> uint64(32)
        turn.target = bodies[start + pick].ring
    else:
        while bodies[arena.units[start + turn.focus[turn.side]].order].status != UP:
            turn.focus[turn.side] += 1
        turn.target = arena.units[start + turn.focus[turn.side]].order
    if turn.free:
        tactic = arena.tactics[arena.units[turn.actor].kind]
        turn.free, turn.options = 0, tactic.options
        if tactic.move and _is_called_for(arena, turn, bodies, tactic):
            turn.move = tactic.move


@shared
def _is_called_for(arena: Arena, turn: Packed, bodies: Array, tactic: Packed) -> bool:
    me, it = bodies[turn.actor], bodies[turn.target]
    return bool(
        not (it.marks | it.pending) & tactic.unless
        and me.turns < 2
        and tactic.over < max(it.hp, 1) <= tactic.within
        and tactic.health != (UNHURT if me.hp <= me.half else BLOODIED)
        and (not tactic.target or tactic.target == arena.units[turn.target].kind + 1)
        and turn.standing[turn.side ^ 1] >= tactic.crowd
    )


@shared
def offer(arena: Arena, turn: Packed, bodies: Array, option: int) -> Packed:
    """The block of rows that can follow an option."""
    if seldom(turn.then):
        return arena.blocks[turn.then + uint32(option)]
    mine = arena.effects[bodies[turn.actor].marks]
    if turn.phase == STRIKE:
        actor = arena.units[turn.actor]
        weapon = actor.weapons if seldom(mine.disarmed) else turn.weapon
        move = actor.first_block + weapon * actor.weapon_stride + turn.move + uint32(option)
        return arena.blocks[move + arena.units[turn.target].as_target]
    if turn.phase == INITIATIVE:
        return arena.blocks[INITIATIVE_BLOCK]
    return arena.blocks[mine.bleeding if turn.phase == BLEED else uint32(MORALE_BLOCK)]


@shared
def shift(arena: Arena, turn: Packed, bodies: Array) -> int:
    """The number of the pair of shifts that the conditions of the two come to."""
    return int(
        0 + arena.effects[bodies[turn.actor].marks].attack_shift + arena.effects[bodies[turn.target].marks].ac_shift
    )


@shared
def state(arena: Arena, turn: Packed, bodies: Array) -> int:
    """The number that `States` gives to how things stand. In a tie, nobody has yet felt the other side's blows."""
    if not len(arena.counting):
        return 0
    each, actor, target = arena.counting[0], bodies[turn.actor], bodies[turn.target]
    bloodied = each.bloodied * (actor.hp <= actor.half and actor.sudden != BY_ENEMY)
    foe_bloodied = each.foe_bloodied * (target.hp <= target.half and target.sudden != BY_ITSELF)
    return int(
        0 + turn.round * each.round + turn.made * each.made + actor.spent + target.drained + bloodied + foe_bloodied
    )


@shared
def first_chance(arena: Arena, turn: Packed, bodies: Array, block: Packed) -> int:
    """Where the set of a block's chances that now applies begins."""
    start = 0 + block.chances
    if block.stride:
        start += shift(arena, turn, bodies) * block.stride
    if seldom(block.state_stride):
        start += state(arena, turn, bodies) * block.state_stride
    return int(start)


@shared
def chance(arena: Arena, start: int, drawn: int) -> float:
    """The chance of one row, in the set of chances that begins at `start`."""
    return float(arena.chances[start + drawn] - (arena.chances[start + drawn - 1] if drawn else 0.0))


@shared
def victim(turn: Packed, row: Packed) -> int:
    """Who takes a row's damage and conditions."""
    hurt: int = turn.actor if seldom(row.back) else turn.target
    return hurt


@shared
def step(arena: Arena, turn: Packed, bodies: Array, drawn: int, row: Packed, damage: int) -> None:
    """Apply a block's row number `drawn`, and move on to the next stop."""
    if turn.phase == INITIATIVE:  # its rows are: party first, foes first, a tie
        turn.tie = drawn == 2
        turn.side = arena.leader if turn.tie else drawn
        turn.odd = arena.alternating and not turn.odd
    elif turn.phase == MORALE:
        _test_morale(arena, turn, bodies, 2 + drawn)
        _end_round(turn, True)
        return
    else:
        if seldom(len(arena.counting)):
            _keep_count(arena, turn, bodies, row, damage)
        _strike(arena, turn, bodies, row, damage)
        turn.then = row.then
        if seldom(row.then):  # another step follows at once, on the same target
            turn.move, turn.options = PLAIN, row.options
            return
    if not _next_blow(arena, turn, bodies):
        _expire(arena, turn, bodies)
        _end_round(turn, not _decided(turn))


@shared
def _keep_count(arena: Arena, turn: Packed, bodies: Array, row: Packed, damage: int) -> None:
    """Note what a rule may read later: attacks made, resources spent, and who was bloodied in a tied round."""
    if turn.phase == STRIKE and not turn.then:
        turn.made += turn.made < arena.counting[0].last_made
        bodies[turn.actor].spent += row.spends
        bodies[turn.target].drained += row.drains
    hurt = bodies[victim(turn, row)]
    if turn.tie and hurt.hp - damage <= hurt.half < hurt.hp:
        hurt.sudden = BY_ITSELF if row.back else BY_ENEMY


@shared
def _strike(arena: Arena, turn: Packed, bodies: Array, row: Packed, damage: int) -> None:
    """Deal a blow, or a round's bleeding."""
    if turn.phase == STRIKE:
        if row.tried and arena.whole_action:
            turn.left = 0
        if seldom(row.fan):
            _fan_out(arena, turn, bodies, row.fan, row.targets, row.blows, 0)
        elif arena.units[turn.actor].sweep and turn.fresh and row.plain:
            _sweep(arena, turn, bodies)
        turn.fresh = 0
    hurt = victim(turn, row)
    bodies[hurt].hp -= damage
    # One who comes to grief in its own turn of a tied round is still there for the other side to strike at.
    if bodies[hurt].hp <= 0 and bodies[hurt].hp + damage > 0 and not (turn.tie and hurt == turn.actor):
        _remove(arena, turn, bodies, hurt, FALLING if turn.tie else DOWN)
        if turn.cleaves and hurt != turn.actor:
            turn.cleaves -= 1
            turn.owed += 1
    if seldom(row.marks):
        if turn.tie:  # both sides act at once, so nothing takes hold until the round is over
            bodies[hurt].pending |= row.marks
        else:
            _mark(arena, bodies[hurt], row.marks)


@shared
def _fan_out(arena: Arena, turn: Packed, bodies: Array, move: int, targets: int, blows: int, under: int) -> None:
    """Queue a manoeuvre's other blows: on the target and those beside it, if they are `under` a size."""
    start, standing = arena.sides[turn.side ^ 1].start, turn.standing[turn.side ^ 1]
    for i in range(min(targets, standing)):
        who = bodies[start + (i + bodies[turn.target].place - start) % standing].ring
        if not under or arena.units[who].half_hd < under:
            for _ in range(blows - (i == 0)):
                turn.queued += 1
                bodies[turn.queued].queue_target, bodies[turn.queued].queue_move = who, move


@shared
def _sweep(arena: Arena, turn: Packed, bodies: Array) -> None:
    """One attack on each small foe in reach, where that is more than the usual attacks."""
    under = 2 * arena.units[turn.actor].sweep
    if arena.units[turn.target].half_hd < under:
        _fan_out(arena, turn, bodies, PLAIN, arena.reach, 1, under)
        if turn.queued > turn.left:
            turn.left = 0
        else:
            turn.queued = 0


@shared
def _remove(arena: Arena, turn: Packed, bodies: Array, who: int, status: int) -> None:
    """Take somebody out of its side's ring of those who stand. The last in the ring takes its place."""
    side = arena.units[who].side
    turn.standing[side] -= 1
    last = bodies[arena.sides[side].start + turn.standing[side]].ring
    bodies[bodies[who].place].ring, bodies[last].place = last, bodies[who].place
    bodies[who].status = status


@shared
def _mark(arena: Arena, body: Packed, marks: int) -> None:
    """A timer ticks once when its bearer's turn comes, and once more when that round ends."""
    body.marks |= marks
    for bit in range(len(arena.durations)):
        if marks >> bit & 1:
            body.timers[bit] = 2 * arena.durations[bit]


@shared
def _next_blow(arena: Arena, turn: Packed, bodies: Array) -> bool:
    """Find a queued blow, a cleave, another attack, or somebody else's turn. False if the round has no more."""
    while True:
        turn.phase, turn.target, turn.move, turn.options = STRIKE, 0, PLAIN, 1
        if turn.queued | turn.owed | turn.left and turn.standing[turn.side ^ 1]:
            if seldom(turn.queued):
                blow = bodies[turn.queued]
                turn.queued -= 1
                turn.target = blow.queue_target if bodies[blow.queue_target].status == UP else 0
                turn.move = blow.queue_move
                blow.queue_target = blow.queue_move = 0  # so that the solver sees one state where there is one
                return True
            if bodies[turn.actor].status <= FALLING:
                _attack(arena, turn)
                return True
        if not (_next_actor(arena, turn, bodies) and (turn.tie or not _decided(turn))):
            return False
        _start_turn(arena, turn, bodies)
        if turn.phase == BLEED:
            return True


@shared
def _attack(arena: Arena, turn: Packed) -> None:
    """Take up a cleave that is owed, or else the actor's next attack."""
    if seldom(turn.owed):  # a cleave is a plain attack
        turn.owed -= 1
        turn.weapon = 0
        return
    turn.free = arena.has_stunts and (turn.fresh or not arena.whole_action)
    turn.left -= 1
    # Extra attacks come first, with the first weapon.
    turn.weapon = max(0, arena.units[turn.actor].weapons - 1 - turn.left)


@shared
def _next_actor(arena: Arena, turn: Packed, bodies: Array) -> bool:
    """Pass the turn to the next who can act, on this side and then on the other. False if all have had theirs."""
    while True:
        side = arena.sides[turn.side]
        for who in range(turn.actor + 1 if turn.actor else side.start, 0 + side.start + side.size):
            if bodies[who].status <= FALLING:
                turn.actor = who
                return True
        if turn.second:
            return False
        turn.second, turn.side, turn.actor = 1, turn.side ^ 1, 0


@shared
def _start_turn(arena: Arena, turn: Packed, bodies: Array) -> None:
    """Count the actor's attacks, and let its conditions tell: it may lose them all, or bleed first."""
    unit, body = arena.units[turn.actor], bodies[turn.actor]
    turn.fresh, turn.owed, turn.queued, turn.made, turn.cleaves = 1, 0, 0, 0, unit.cleave
    if arena.has_stunts:
        body.turns += body.turns < 2 * arena.tactics[unit.kind].first
    turn.left = unit.weapons - 1 + ((unit.halves + turn.odd) >> 1) if unit.weapons else 0
    if body.marks:
        for bit in range(len(arena.durations)):
            body.timers[bit] -= body.timers[bit] > 0
        if arena.effects[body.marks].idle:
            turn.left = 0
        if arena.effects[body.marks].bleeding:
            turn.phase = BLEED


@shared
def _expire(arena: Arena, turn: Packed, bodies: Array) -> None:
    """At a round's end, old conditions end. If it was tied, those who were falling go down, and new ones take hold."""
    if seldom(len(arena.counting)):
        turn.round += turn.round < arena.counting[0].last_round
    for bit in range(len(arena.durations)):
        for who in range(1, len(arena.units)):
            body = bodies[who]
            body.marks &= ~((body.timers[bit] == 1) << bit)
            body.timers[bit] &= ~1
    for who in range(1, len(arena.units) if turn.tie else 0):
        body = bodies[who]
        if seldom(body.status == UP and body.hp <= 0):
            _remove(arena, turn, bodies, who, DOWN)
        body.status += body.status == FALLING
        _mark(arena, body, body.pending)
        body.sudden = body.pending = 0


@shared
def _new_round(turn: Packed) -> None:
    """Clear everything, so that the solver sees one state where there is one."""
    turn.side = turn.actor = turn.target = turn.move = turn.weapon = turn.fresh = turn.left = 0
    turn.cleaves = turn.owed = turn.queued = turn.then = turn.second = turn.tie = turn.made = 0
    turn.phase, turn.options = OVER if _decided(turn) else INITIATIVE, 1


@shared
def _end_round(turn: Packed, testing: bool) -> None:
    """A side tests morale after the round of its first loss, and after the one in which half of it is out.

    Both sides test at once, so one may flee from another that has fled.
    """
    _new_round(turn)
    for side in range(2):
        willing = turn.willing[side]
        if willing and testing and turn.standing[side] and turn.phase != MORALE:
            out = 0 + willing - turn.standing[side]
            if turn.tested[side] < int(out > 0) + int(2 * out >= willing):
                turn.phase, turn.side = MORALE, side


@shared
def _test_morale(arena: Arena, turn: Packed, bodies: Array, roll: int) -> None:
    side = arena.sides[turn.side]
    turn.tested[turn.side] += 1
    for who in range(side.start, 0 + side.start + side.size):
        if bodies[who].status == UP and roll > arena.units[who].nerve:
            _remove(arena, turn, bodies, who, FLED)
