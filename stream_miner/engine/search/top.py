"""The best K nodes so far, by value, then shorter first, then by names."""

from stream_miner.engine.arrays import Codes, Record, Records, precedes, sort_codes
from stream_miner.engine.compiled import inline
from stream_miner.engine.search.floors import raise_floors
from stream_miner.engine.search.space import FREE, Space, Target


@inline
def offer(target: Target, space: Space, node: int) -> bool:
    """Whether the node is among the best. Once there are K, the worst one sets the threshold."""
    goal, progress, best = target.goal[0], space.progress[0], space.best
    if progress.best < goal.top:
        place = progress.best
        progress.best += 1
    elif _beats(target, space, node, best[0]):
        place = 0
        while 2 * place + 1 < goal.top:
            child = 2 * place + 1
            if child + 1 < goal.top and _beats(target, space, best[child], best[child + 1]):
                child += 1
            best[place], place = best[child], child
    else:
        return False
    while place > 0 and _beats(target, space, best[(place - 1) >> 1], node):
        best[place] = best[(place - 1) >> 1]
        place = (place - 1) >> 1
    best[place] = node
    if progress.best == goal.top:
        if goal.by_count:
            progress.min_count = space.nodes[best[0]].count
        else:
            progress.min_utility = space.nodes[best[0]].utility
        raise_floors(goal, progress)
    return True


@inline
def loses_every_tie(target: Target, space: Space, node: int, bound: int) -> bool:
    """Whether the node's extensions, worth at most `bound`, can only tie with the K-th and lose."""
    goal, progress = target.goal[0], space.progress[0]
    if goal.top == 0 or progress.best < goal.top:
        return False
    worst, length = space.nodes[space.best[0]], space.nodes[node].length
    shortest = max(length + 1, goal.min_length)
    if bound > _value(goal, worst) or shortest < worst.length:
        return False
    if shortest > worst.length:
        return True
    if space.nodes[node].up == 0:  # the anchor's neighbours are not known yet
        return False
    ours, theirs = space.spellings, space.spellings[len(target.roles) :]
    size = _spell(target, space.nodes, space.best[0], theirs)
    filled = _complete(target, space, ours, _spell(target, space.nodes, node, ours), size)
    return filled < size or not precedes(ours, theirs, size)


@inline
def _value(goal: Record, node: Record) -> int:
    value: int = node.count if goal.by_count else node.utility
    return value


@inline
def _beats(target: Target, space: Space, node: int, other: int) -> bool:
    goal, ours, theirs = target.goal[0], space.nodes[node], space.nodes[other]
    if _value(goal, ours) != _value(goal, theirs):
        return _value(goal, ours) > _value(goal, theirs)
    if ours.length != theirs.length:
        return bool(ours.length < theirs.length)
    our_names, their_names = space.spellings, space.spellings[len(target.roles) :]
    _spell(target, space.nodes, node, our_names)
    return precedes(our_names, their_names, _spell(target, space.nodes, other, their_names))


@inline
def _spell(target: Target, nodes: Records, node: int, names: Codes) -> int:
    """Write the node's names in order, less the required ones, which cannot settle a tie."""
    size: int = 0
    while True:
        names[size] = target.name_of[nodes[node].rank]
        size += int(target.roles[nodes[node].rank] == FREE)
        if nodes[node].up == 0:
            sort_codes(names, None, size)
            return size
        node -= nodes[node].up


@inline
def _complete(target: Target, space: Space, names: Codes, own: int, size: int) -> int:
    """Fill names[:own] up to `size` with the first names among the anchor's neighbours."""
    progress, neighbours = space.progress[0], space.neighbours
    if not progress.neighbours_named:
        progress.neighbours_named = True
        for place in range(progress.neighbours):
            neighbours[place] = target.name_of[neighbours[place]]
        sort_codes(neighbours, None, progress.neighbours)
    filled = own
    for name in neighbours[: min(size, progress.neighbours)]:
        is_new = filled < size
        for place in range(own):
            is_new &= names[place] != name
        if is_new:
            names[filled] = name
            filled += 1
    sort_codes(names, None, filled)
    return filled
