"""What a search is asked, what it finds, and the memory it works in.

The search is depth first, and its whole state lies in these arrays. So it can
stop between any two steps, to have them enlarged or its limits checked, and go on.
"""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.arrays import Codes, Int32s, Int64s, Records, grown, record
from stream_miner.engine.compiled import inline
from stream_miner.engine.taxonomy import are_kin

# A rank's role in a query. Required items are part of every anchor's root itemset.
BARRED, FREE, REQUIRED = 0, 1, 2

GOAL = record(
    by_count=np.bool_,
    with_slack=np.bool_,  # also find what is near the thresholds, so that certificates last
    min_utility=np.int64,
    min_count=np.int64,
    min_length=np.int64,
    max_length=np.int64,
    top=np.int64,  # 0 for all
    required=np.int64,  # how many items are REQUIRED
    last_required=np.int64,  # the highest rank among them, or -1
)

# One itemset of a trie in preorder: its parent's itemset, and an item of lower rank.
NODE = record(
    utility=np.int64,
    count=np.int32,
    up=np.int32,  # how far back its parent is; 0 at an anchor
    rank=np.uint32,
    length=np.uint16,
    branches=np.bool_,  # whether its extensions are told apart, or all drift as one
)

# An itemset of the anchor that is not among its nodes has, as of the search,
# a utility of at most `utility_ceiling` or a count of at most `count_ceiling`.
CERTIFICATE = record(
    anchor=np.int64,
    worker=np.int64,  # among whose nodes it has `size`, from `first`
    first=np.int64,
    size=np.int64,
    utility_ceiling=np.int64,
    count_ceiling=np.int64,
    spread=np.int64,  # roughly how many floors' worth of extensions were left out
    slack=np.int64,
    needed_work=np.int64,
)

# An itemset that waits to be visited. Its extensions' utility is at most `bound`.
CANDIDATE = record(
    utility=np.int64,
    bound=np.int64,
    count=np.int64,
    rank=np.uint32,
    length=np.int32,
    parent=np.int64,  # a node, or -1
    extent=np.int64,  # the work of extending it; 0 if there is nothing to extend it by
    begin=np.int64,  # its views, or its bit vector
    end=np.int64,
    amounts=np.int64,  # by support only: the column of its last item's amounts
    free_entries=np.int64,  # where the memory that is not in use begins
    free_views=np.int64,
)

# The entries that precede an itemset on a path, and the itemset's totals on that path.
VIEW = record(start=np.uint32, stop=np.uint32, count=np.int64, utility=np.int64, bound=np.int64)
TALLY = record(utility=np.int64, bound=np.int64, count=np.int32, views=np.int32, extent=np.int64)

PROGRESS = record(
    worker=np.int64,
    anchor=np.int64,  # position among the certificates
    has_anchor=np.bool_,
    is_open=np.bool_,
    stack=np.int64,
    stack_floor=np.int64,
    nodes=np.int64,
    kept_nodes=np.int64,  # those after it lead to nothing yet
    neighbours=np.int64,
    neighbours_named=np.bool_,
    best=np.int64,
    min_utility=np.int64,  # the goal's, raised by the top so far
    min_count=np.int64,
    utility_floor=np.int64,
    count_floor=np.int64,
    slack=np.int64,
    pruned_by_count=np.bool_,
    pruned_by_tie=np.bool_,
    needed_work=np.int64,
    spare_work=np.int64,
    work=np.int64,
    results=np.int64,
    result_items=np.int64,
    wants_entries=np.int64,
    wants_views=np.int64,
    wants_words=np.int64,
    wants_stack=np.int64,
)


class Target(NamedTuple):
    """A query, in terms of a header's ranks."""

    goal: Records  # one GOAL
    roles: np.ndarray[tuple[int], np.dtype[np.uint8]]
    name_of: Codes  # each rank's place in name order
    spans: Int32s  # each rank's span in a taxonomy, or none at all


class Space(NamedTuple):
    progress: Records  # one PROGRESS
    stack: Records
    nodes: Records
    best: Int32s  # a heap of the top nodes, worst first
    ranks: Codes
    amounts: Int64s
    views: Records
    words: Int64s
    tallies: Records  # by rank; all zero between steps
    touched: Codes
    neighbours: Codes  # the ranks that the anchor can be extended by
    spellings: Codes
    column_of: Int32s  # by item; all zero between steps

    @classmethod
    def empty(cls) -> "Space":
        kinds = (CANDIDATE, NODE, np.int32, np.uint32, np.int64, VIEW, np.int64, TALLY)
        arrays = (np.zeros(0, kind) for kind in (*kinds, np.uint32, np.uint32, np.uint32, np.int32))
        return cls(np.zeros(1, PROGRESS), *arrays)

    def fitted(self, ranks: int, items: int) -> "Space":
        if ranks < len(self.tallies) and items <= len(self.column_of):
            return self
        # The others follow its size, so that one check does for all.
        tallies = grown(self.tallies, ranks + 1, fill=0)
        return self._replace(
            tallies=tallies,
            touched=grown(self.touched, len(tallies) + 1),
            neighbours=grown(self.neighbours, len(tallies)),
            spellings=grown(self.spellings, 2 * len(tallies)),
            column_of=grown(self.column_of, items, fill=0),
        )

    def enlarged(self) -> "Space":
        """With the room that the last step lacked."""
        progress = self.progress[0]
        return self._replace(
            stack=grown(self.stack, progress["wants_stack"]),
            nodes=grown(self.nodes, progress["nodes"] + 1024),
            best=grown(self.best, progress["best"] + 1024),
            ranks=grown(self.ranks, progress["wants_entries"]),
            amounts=grown(self.amounts, progress["wants_entries"]),
            views=grown(self.views, progress["wants_views"]),
            words=grown(self.words, progress["wants_words"]),
        )

    def wanted_bytes(self) -> int:
        progress = self.progress[0]
        return int(
            progress["wants_stack"] * CANDIDATE.itemsize
            + progress["wants_views"] * VIEW.itemsize
            + progress["wants_entries"] * 12
            + progress["wants_words"] * 8
        )


@inline
def has_kin(target: Target, nodes: Records, node: int, rank: int) -> bool:
    """Whether the node's itemset holds an ancestor or a descendant of the rank."""
    while len(target.spans):
        if are_kin(target.spans, nodes[node].rank, rank):
            return True
        if nodes[node].up == 0:
            break
        node -= nodes[node].up
    return False


@inline
def has_room(space: Space, entries: int, views: int, words: int, stack: int) -> bool:
    """Whether the arrays have these sizes, and room for one more node."""
    progress = space.progress[0]
    progress.wants_entries, progress.wants_views = entries, views
    progress.wants_words, progress.wants_stack = words, stack
    return bool(
        entries <= len(space.amounts)
        and views <= len(space.views)
        and words <= len(space.words)
        and stack <= len(space.stack)
        and progress.nodes < len(space.nodes)
        and progress.best < len(space.best)
    )
