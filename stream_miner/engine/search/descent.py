"""The depth-first loop, the same for both measures: visit, record, extend."""

from stream_miner.engine.arrays import Int64s, Record, Records
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.machine import take_turn
from stream_miner.engine.search.extension import (
    GraphView,
    extend_in_graph,
    has_room_in_graph,
    open_in_graph,
)
from stream_miner.engine.search.floors import begin_anchor, certify, spend_spare
from stream_miner.engine.search.projection import extend_in_tree, has_room_in_tree, open_in_tree
from stream_miner.engine.search.space import Space, Target, has_kin
from stream_miner.engine.search.top import loses_every_tie, offer
from stream_miner.engine.tree import Paths

DONE, PAUSED, OUT_OF_ROOM = 0, 1, 2
_VISIT_WORK = 16


@kernel
def descend(
    tree: Paths | None,
    graph: GraphView | None,
    target: Target,
    space: Space,
    certificates: Records,
    taken: Int64s,
    pause_at: int,
) -> int:
    """Search the certificates' anchors in the tree or the graph, and renew the certificates.

    `taken` counts the anchors that this thread and the others have begun.
    """
    goal, progress = target.goal[0], space.progress[0]
    while True:
        if not progress.has_anchor:
            progress.anchor = take_turn(taken)
            if progress.anchor >= len(certificates):
                return DONE
            progress.has_anchor = True
        certificate = certificates[progress.anchor]
        if not progress.is_open:
            begin_anchor(goal, progress, certificate)
            if tree is not None:
                progress.is_open = open_in_tree(tree, target, space, certificate.anchor)
            if graph is not None:
                progress.is_open = open_in_graph(graph, target, space, certificate.anchor)
            if not progress.is_open:
                return OUT_OF_ROOM
            certificate.first, certificate.spread = progress.nodes, 0
        while progress.stack > progress.stack_floor:
            if progress.work >= pause_at:
                return PAUSED
            candidate = space.stack[progress.stack - 1]
            progress.nodes = max(progress.kept_nodes, candidate.parent + 1)
            if tree is not None and not has_room_in_tree(space, candidate):
                return OUT_OF_ROOM
            if graph is not None and not has_room_in_graph(graph, space, candidate):
                return OUT_OF_ROOM
            progress.stack -= 1
            if candidate.parent >= 0 and has_kin(target, space.nodes, candidate.parent, candidate.rank):
                continue
            if _visit(target, space, candidate, certificate):
                if tree is not None:
                    extend_in_tree(tree, target, space, candidate, progress.nodes - 1)
                if graph is not None:
                    extend_in_graph(graph, target, space, candidate, progress.nodes - 1)
        progress.nodes = progress.kept_nodes
        certify(goal, progress, certificate)
        progress.has_anchor = progress.is_open = False


@inline
def _visit(target: Target, space: Space, candidate: Record, certificate: Record) -> bool:
    """Make the candidate a node, to be kept if it is worth watching. Returns whether to extend it."""
    goal, progress = target.goal[0], space.progress[0]
    index, utility, count, bound = progress.nodes, candidate.utility, candidate.count, candidate.bound
    node, is_root = space.nodes[index], candidate.parent < 0
    progress.nodes += 1
    node.utility, node.count, node.rank, node.length = utility, count, candidate.rank, candidate.length
    node.up, node.branches = 0 if is_root else index - candidate.parent, False

    is_common, is_long = count >= progress.count_floor, candidate.length >= goal.min_length
    progress.pruned_by_count |= not is_common
    is_watched = is_common and is_long and utility >= progress.utility_floor
    goes_deeper = is_common and candidate.extent > 0 and bound >= progress.utility_floor
    is_result = is_watched and count >= progress.min_count and utility >= progress.min_utility
    if is_result and goal.top and not offer(target, space, index):
        is_result, is_watched = False, progress.slack > 0
        progress.pruned_by_tie |= not is_watched
    must_go_deeper = goes_deeper and count >= progress.min_count and bound >= progress.min_utility
    if must_go_deeper and loses_every_tie(target, space, index, count if goal.by_count else bound):
        must_go_deeper, goes_deeper = False, progress.slack > 0
        progress.pruned_by_tie |= not goes_deeper

    work = _VISIT_WORK + candidate.extent * goes_deeper
    progress.work += work
    if is_result or must_go_deeper:
        progress.needed_work += work
    else:
        spend_spare(goal, progress, certificate, work)
    if goes_deeper and goal.with_slack:
        # Where extensions could gain fast together, each needs a drift of its own.
        floor = progress.count_floor if progress.utility_floor <= 0 else progress.utility_floor
        spread = (count if progress.utility_floor <= 0 else bound) // floor
        node.branches = spread >= 2
        certificate.spread += min(spread, 1024) * node.branches
    if is_watched or is_root or node.branches:
        progress.kept_nodes = index + 1
    if is_result and not goal.top:
        progress.results += 1
        progress.result_items += candidate.length
    return bool(goes_deeper)
