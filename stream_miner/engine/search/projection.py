"""Extending an itemset in the FUUP tree, with EFIM's local and subtree bounds.

A candidate owns a *view* of each path that holds it. Extending it drops the items
whose local bound is under the floor, merges the paths that have become equal, and
hands each remaining item the views that precede it. Bounds add only positive
amounts to an itemset's exact utility, so negative ones are safe.
"""

from stream_miner.engine.amounts import best_gain, with_gain
from stream_miner.engine.arrays import Codes, Int64s, Record, mix, next_slot, slot_of
from stream_miner.engine.compiled import inline
from stream_miner.engine.machine import prefetch
from stream_miner.engine.search.space import FREE, REQUIRED, Space, Target, has_room
from stream_miner.engine.tree import Paths

_PATH_WORK = 16  # to reach a path that lies anywhere in memory


@inline
def open_in_tree(tree: Paths, target: Target, space: Space, anchor: int) -> bool:
    """Put the anchor on the empty stack, with its conditional pattern base. False if out of room."""
    goal, roles, head = target.goal[0], target.roles, tree.heads[anchor]
    if not has_room(space, 0, head.paths, 0, 1):
        return False
    others = goal.required - (roles[anchor] == REQUIRED)
    room = goal.max_length - others - 1
    utility = count = bound = extent = views = 0
    entry = head.entry
    while entry:
        path, following = tree.paths[tree.links[entry].path], tree.links[entry].next
        if following:  # its link was fetched a step ago
            _look_ahead(tree, tree.links[following])
        own, found, gains = tree.amounts[entry], 0, (0, 0, 0)
        for before in range(path.start, entry):
            role = roles[tree.ranks[before]]
            gains = with_gain(gains, tree.amounts[before] * (role == FREE))
            own += tree.amounts[before] * (role == REQUIRED)
            found += role == REQUIRED
        if path.baskets and found == others:
            utility += own
            count += path.count
            if room and path.start < entry:
                view = space.views[views]
                view.start, view.stop, view.count, view.utility = path.start, entry, path.count, own
                view.bound = max(own + best_gain(gains, room), 0)
                bound += view.bound
                extent += int(entry - path.start)
                views += 1
        entry = following
    space.progress[0].work += _PATH_WORK * head.paths
    root = space.stack[0]
    root.rank, root.length, root.parent = anchor, others + 1, -1
    root.utility, root.count, root.bound, root.extent = utility, count, bound, extent
    root.begin, root.end, root.free_entries, root.free_views = 0, views, 0, views
    space.progress[0].stack, space.progress[0].stack_floor = 1, 0
    return True


@inline
def _look_ahead(tree: Paths, link: Record) -> None:
    prefetch(tree.paths, link.path)
    prefetch(tree.links, link.next)
    prefetch(tree.ranks, link.next)
    prefetch(tree.amounts, link.next)


@inline
def has_room_in_tree(space: Space, candidate: Record) -> bool:
    views, extent = candidate.end - candidate.begin, candidate.extent
    stack = space.progress[0].stack + min(extent, candidate.rank)
    return has_room(
        space, candidate.free_entries + extent, candidate.free_views + views + extent, 2 * views, stack
    )


@inline
def extend_in_tree(tree: Paths, target: Target, space: Space, candidate: Record, node: int) -> None:
    """Replace the candidate, just popped, by those of its extensions that are worth a visit."""
    progress, is_root = space.progress[0], candidate.parent < 0
    ranks, amounts = (tree.ranks, tree.amounts) if is_root else (space.ranks, space.amounts)
    length, free_entries, first_row = candidate.length + 1, candidate.free_entries, candidate.free_views
    room = target.goal[0].max_length - length
    kept = _drop_unpromising(target, space, _tally(space, candidate, ranks, amounts))
    if is_root:
        progress.neighbours = kept
        for place in range(kept):
            space.neighbours[place] = space.touched[place]
    last_row = first_row
    if room and kept > 1:
        last_row, free_entries = _merge_rows(space, candidate, ranks, amounts)
    _bound_subtrees(space, kept, first_row, last_row, room)
    first_child, free_views = progress.stack, last_row
    for rank in space.touched[:kept]:
        tally = space.tallies[rank]
        goes_deeper = tally.extent > 0 and tally.bound >= progress.utility_floor
        views, tally.views = tally.views * goes_deeper, -1
        if goes_deeper or tally.utility >= progress.utility_floor:
            child = space.stack[progress.stack]
            progress.stack += 1
            child.rank, child.length, child.parent = rank, length, node
            child.utility, child.count, child.bound = tally.utility, tally.count, tally.bound
            child.extent, child.begin, child.end = tally.extent * goes_deeper, free_views, free_views + views
            if goes_deeper:
                tally.views = free_views
                free_views += views
    if free_views > last_row:
        _deliver_views(space, first_row, last_row, room)
    for place in range(first_child, progress.stack):
        space.stack[place].free_entries, space.stack[place].free_views = free_entries, free_views
    for rank in space.touched[:kept]:
        _reset(space.tallies[rank])


@inline
def _reset(tally: Record) -> None:
    tally.utility = tally.bound = tally.count = tally.views = tally.extent = 0


@inline
def _tally(space: Space, candidate: Record, ranks: Codes, amounts: Int64s) -> int:
    """Total each extension, with its local bound. Returns how many `touched` ranks there are."""
    touched = 0
    for index in range(candidate.begin, candidate.end):
        view = space.views[index]
        utility, bound, count = view.utility, view.bound, view.count
        for entry in range(view.start, view.stop):
            tally = space.tallies[ranks[entry]]
            space.touched[touched] = ranks[entry]
            touched += 1 - tally.views
            tally.utility += utility + amounts[entry]
            tally.bound += bound
            tally.count += count
            tally.views = 1
    return touched


@inline
def _drop_unpromising(target: Target, space: Space, touched: int) -> int:
    """Keep in `touched` the ranks that may reach the floors. Their tallies keep views == 1."""
    progress, kept = space.progress[0], 0
    for place in range(touched):
        rank = space.touched[place]
        tally = space.tallies[rank]
        if tally.bound < progress.utility_floor or target.roles[rank] != FREE:
            _reset(tally)
        elif tally.count < progress.count_floor:
            progress.pruned_by_count = True
            _reset(tally)
        else:
            space.touched[kept] = rank
            kept += 1
    return kept


@inline
def _merge_rows(space: Space, candidate: Record, ranks: Codes, amounts: Int64s) -> tuple[int, int]:
    """Copy the kept items of each view to a row, adding up equal rows. Returns the ends of both."""
    rows, end, slots = candidate.free_views, candidate.free_entries, 2 * (candidate.end - candidate.begin)
    for slot in range(slots):
        space.words[slot] = -1
    for index in range(candidate.begin, candidate.end):
        view, start, hashed = space.views[index], end, 0
        for entry in range(view.start, view.stop):
            rank = ranks[entry]
            is_kept = space.tallies[rank].views
            space.ranks[end], space.amounts[end] = rank, amounts[entry]
            hashed += mix(0, rank) * is_kept
            end += is_kept
        if end - start < 2:  # nothing precedes a lone item
            end = start
            continue
        slot = slot_of(hashed, slots)
        while space.words[slot] >= 0 and not _is_same_row(
            space, space.views[space.words[slot]], start, end, hashed
        ):
            slot = next_slot(slot, slots)
        if space.words[slot] < 0:
            space.words[slot] = rows
            row = space.views[rows]
            rows += 1
            row.start, row.stop, row.count, row.utility, row.bound = (
                start,
                end,
                view.count,
                view.utility,
                hashed,
            )
        else:
            row = space.views[space.words[slot]]
            row.count += view.count
            row.utility += view.utility
            for place in range(end - start):
                space.amounts[row.start + place] += space.amounts[start + place]
            end = start
    return rows, end


@inline
def _is_same_row(space: Space, row: Record, start: int, end: int, hashed: int) -> bool:
    """A row has no bound of its own, so that field holds its hash."""
    if row.bound != hashed or row.start + (end - start) != row.stop:
        return False
    differences = 0
    for place in range(end - start):
        differences += space.ranks[row.start + place] != space.ranks[start + place]
    return differences == 0


@inline
def _bound_subtrees(space: Space, kept: int, first_row: int, last_row: int, room: int) -> None:
    """Give each kept rank its subtree bound, and the number and extent of its views."""
    for rank in space.touched[:kept]:
        space.tallies[rank].bound = space.tallies[rank].views = 0
    for index in range(first_row, last_row):
        row = space.views[index]
        utility, gains = row.utility, (0, 0, 0)
        for before, entry in enumerate(range(row.start, row.stop)):
            if before:
                tally = space.tallies[space.ranks[entry]]
                tally.bound += max(utility + space.amounts[entry] + best_gain(gains, room), 0)
                tally.views += 1
                tally.extent += before
            gains = with_gain(gains, space.amounts[entry])


@inline
def _deliver_views(space: Space, first_row: int, last_row: int, room: int) -> None:
    """Write the views of each rank whose tally says where they go."""
    for index in range(first_row, last_row):
        row = space.views[index]
        start, gains = row.start, (0, 0, 0)
        for entry in range(start, row.stop):
            tally = space.tallies[space.ranks[entry]]
            if tally.views >= 0 and entry > start:
                view = space.views[tally.views]
                tally.views += 1
                view.start, view.stop, view.count = start, entry, row.count
                view.utility = row.utility + space.amounts[entry]
                view.bound = max(view.utility + best_gain(gains, room), 0)
            gains = with_gain(gains, space.amounts[entry])
