"""A query's watch list: the itemsets at or near its thresholds, with exact totals.

Each anchor has a trie of watched itemsets and a *certificate*: when the anchor was
last searched, each of its other itemsets was under a ceiling, and since then none
has gained more than the anchor's drift. While ceiling + drift stays under the
threshold, the watch list holds the anchor's whole result. Otherwise the anchor is
*stale*, and it alone is searched again.
"""

import numpy as np

from stream_miner.engine.amounts import MAX_TOTAL
from stream_miner.engine.arrays import Flags, Int64s, Records, grown, starts_of, take_runs
from stream_miner.engine.compiled import kernel
from stream_miner.engine.header import SMALL, Header
from stream_miner.engine.options import Options
from stream_miner.engine.search.floors import MAX_SLACK
from stream_miner.engine.search.space import BARRED, CERTIFICATE, FREE, GOAL, NODE, REQUIRED, Target
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.engine.threads import THREADS, side_by_side
from stream_miner.engine.walk import LIST, SLOT, STEP, Lists, Scratch, index_children, walk
from stream_miner.engine.window import Change, Window

LONGEST = 2**16 - 1
_SLOTS_PER_NODE, _SLOTS_PER_SPREAD = 2, 4
# In the search's steps: taking a basket through one node, and opening the anchor of one line.
_WORK_PER_VISIT, _WORK_PER_LINE = 10, 16
_THREADED_WORK = 150_000


class WatchList:
    _lists: Lists
    _certificates: Records
    _nodes_used: int
    _largest_list: int
    _unindexed: list[Int64s]  # anchors with no slots yet: a search that is never followed up needs none

    def __init__(
        self,
        window: Window,
        header: Header,
        options: Options,
        taxonomy: Taxonomy | None,
        barred: frozenset[str],
    ) -> None:
        self._taxonomy, self._barred = taxonomy, barred
        self._spans, self._is_barred = np.zeros((0, 2), np.int32), np.zeros(0, np.bool_)
        self._window, self.header, self.options = window, header, options
        self._goal = np.zeros(1, GOAL)
        goal = self._goal[0]
        goal.by_count, goal.top = options.by == "support", options.top or 0
        goal.min_length, goal.max_length = options.min_length, min(options.max_length or LONGEST, LONGEST)
        goal.required = len(options.include)
        self.required = self._ranks(options.include)
        self._revision = -1
        self._clear()

    @property
    def nodes(self) -> Records:
        return self._lists.nodes

    @property
    def size(self) -> int:
        return int(self._lists.anchors["size"].sum())

    def follow_header(self) -> bool:
        """Take in promoted items, as anchors with no certificate, and forget removed ones, if any."""
        header = self.header
        if self._revision == header.revision:
            return False
        self._revision = header.revision
        if (required := self._ranks(self.options.include)) != self.required:
            self.required = required
            self._clear()
        is_present = header.is_present()
        roles = np.where(is_present, FREE, BARRED).astype(np.uint8)
        roles[self._ranks(self.options.exclude)] = BARRED
        if self._taxonomy:
            roles[self._barred_by(self._taxonomy)] = BARRED
        roles[required] = REQUIRED
        self.target = Target(self._goal, roles, header.name_of, self._spans)
        goal = self._goal[0]
        goal.last_required = max(required, default=-1)
        self._is_anchor = (roles != BARRED) & (len(required) == goal.required)
        self._is_anchor[: max(goal.last_required, 0)] = False
        if goal.required == goal.max_length:
            self._is_anchor[goal.last_required + 1 :] = False
        known = len(self._certificates)
        self._lists = self._lists._replace(anchors=grown(self._lists.anchors, len(header), fill=0))
        self._certificates = grown(self._certificates, len(header), fill=0)
        self._certificates["anchor"][known:] = np.arange(known, len(self._certificates))
        self._certificates["slack"][known:] = MAX_SLACK
        if not is_present.all():
            _forget_removed(self._lists, is_present)
        return True

    def apply(self, change: Change) -> bool:
        """Bring the watched totals and the drifts up to date, unless searching afresh would cost less."""
        window = self._window
        walk_work = _WORK_PER_VISIT * self._visits_per_basket * sum(map(len, change))
        if walk_work > _THREADED_WORK and walk_work > self._search_work():
            return False
        self.follow_header()
        self.header.fit(len(window.ledger.counts))
        if self._unindexed:
            self._index(np.unique(np.concatenate(self._unindexed)))
            self._unindexed = []
        longest, threads = int(window.totals["longest"]), THREADS if walk_work > _THREADED_WORK else 1

        def walk_share(thread: int) -> None:
            ranks, amounts = np.empty(longest, np.uint32), np.empty(longest, np.int64)
            scratch = Scratch(
                ranks, amounts, np.empty((longest + 1, 3), np.int64), np.empty(self._largest_list, STEP)
            )
            for baskets, sign in zip(change, (-1, +1), strict=True):
                if len(baskets):
                    walk(
                        window.stored,
                        baskets,
                        sign,
                        self.header.rank_of,
                        self.target,
                        self._lists,
                        scratch,
                        thread,
                        threads,
                    )

        side_by_side(walk_share, range(threads))
        return True

    def stale(self, min_utility: int, min_count: int) -> Int64s:
        """The anchors that no certificate vouches for at these thresholds."""
        stale = np.empty(len(self._is_anchor), np.int64)
        return stale[: _find_stale(self._lists.anchors, self._is_anchor, min_utility, min_count, stale)]

    def certificates(self, anchors: Int64s) -> Records:
        """Their last certificates, from which a new search takes its slack."""
        return self._certificates.take(anchors)

    def install(self, certificates: Records, nodes: Records) -> None:
        """Take a search's nodes in place of what its anchors had."""
        anchors, lists = certificates["anchor"], self._lists
        self._certificates[anchors] = certificates
        if self._nodes_used + len(nodes) > len(lists.nodes):
            lists.anchors["size"][anchors] = 0
            pool, self._nodes_used = _compacted(
                lists.nodes, lists.anchors["first"], lists.anchors["size"], len(nodes)
            )
            self._lists = lists = lists._replace(nodes=pool)
        _install(lists, certificates, nodes, self._nodes_used)
        self._nodes_used += len(nodes)
        self._unindexed.append(anchors)
        self._largest_list = max(self._largest_list, len(nodes))

    def select(self, min_utility: int, min_count: int) -> tuple[Int64s, Int64s]:
        """The nodes that qualify, and the values that they are ranked by."""
        nodes, values = np.empty((2, self._nodes_used + 1), np.int64)
        found, visits = _select(self._lists, self._goal, min_utility, min_count, nodes, values)
        self._visits_per_basket = visits / max(len(self._window), 1)
        return nodes[:found], values[:found]

    def _clear(self) -> None:
        self._lists = Lists(np.zeros(0, LIST), np.zeros(0, NODE), np.zeros(0, SLOT))
        self._certificates = np.zeros(0, CERTIFICATE)
        self._nodes_used = self._slots_used = 0
        self._unindexed = []
        self._largest_list, self._visits_per_basket = 0, 0.0

    def _barred_by(self, taxonomy: Taxonomy) -> Flags:
        """By rank: whether it is of a barred level, or kin to an included item."""
        names = [
            self._window.dictionary.names[item] for item in self.header.items[len(self._spans) :].tolist()
        ]
        spans = taxonomy.spans(names)
        is_barred = np.array([taxonomy.level_of(name) in self._barred for name in names], np.bool_)
        for lowest, own in taxonomy.spans(self.options.include):
            is_barred |= (spans[:, 0] <= own) & (lowest <= spans[:, 1])
        self._spans, self._is_barred = (
            np.concatenate([self._spans, spans]),
            np.append(self._is_barred, is_barred),
        )
        return self._is_barred

    def _search_work(self) -> int:
        """What mining afresh would cost."""
        return int(self._certificates["needed_work"].sum() + _WORK_PER_LINE * self._window.totals["lines"])

    def _ranks(self, names: tuple[str, ...]) -> list[int]:
        """Of those items that are large."""
        codes, rank_of = self._window.dictionary.codes, self.header.rank_of
        items = [item for name in names if (item := codes.get(name, len(rank_of))) < len(rank_of)]
        return [int(rank_of[item]) for item in items if rank_of[item] != SMALL]

    def _index(self, anchors: Int64s) -> None:
        lists, certificates = self._lists, self._certificates.take(anchors)
        sizes = _SLOTS_PER_NODE * certificates["size"] - 1 + _SLOTS_PER_SPREAD * certificates["spread"]
        starts = starts_of(sizes)
        if self._slots_used + starts[-1] > len(lists.slots):
            firsts, counts = lists.anchors["first_slot"], lists.anchors["slots"]
            pool, self._slots_used = _compacted(lists.slots, firsts, counts, int(starts[-1]))
            self._lists = lists = lists._replace(slots=pool)
        lists.anchors["first_slot"][anchors] = self._slots_used + starts[:-1]
        lists.anchors["slots"][anchors] = sizes
        self._slots_used += int(starts[-1])
        index_children(lists, anchors)


def _compacted(pool: Records, firsts: Int64s, sizes: Int64s, wanted: int) -> tuple[Records, int]:
    """A pool of just the runs in use, with room to spare, and its fill. Updates `firsts`."""
    starts = starts_of(sizes)
    compact = grown(take_runs(pool, firsts, starts), 2 * (starts[-1] + wanted))
    firsts[:] = starts[:-1]
    return compact, int(starts[-1])


@kernel
def _install(lists: Lists, certificates: Records, nodes: Records, offset: int) -> None:
    for index in range(len(nodes)):
        lists.nodes[offset + index] = nodes[index]
    for certificate in certificates:
        watched = lists.anchors[certificate.anchor]
        watched.first, watched.size = offset + certificate.first, certificate.size
        watched.utility_ceiling, watched.count_ceiling = (
            certificate.utility_ceiling,
            certificate.count_ceiling,
        )
        watched.slots = watched.utility_drift = watched.count_drift = 0


@kernel
def _find_stale(anchors: Records, is_anchor: Flags, min_utility: int, min_count: int, stale: Int64s) -> int:
    found = 0
    for rank in range(len(is_anchor)):
        watched = anchors[rank]
        stale[found] = rank
        found += is_anchor[rank] & (
            (watched.size == 0)
            | (watched.utility_drift == MAX_TOTAL)
            | (watched.utility_ceiling + watched.utility_drift >= min_utility)
            | (watched.count_ceiling + watched.count_drift >= min_count)
        )
    return found


@kernel
def _select(
    lists: Lists, goals: Records, min_utility: int, min_count: int, nodes: Int64s, values: Int64s
) -> tuple[int, int]:
    """Returns how many qualify, and the sum of all counts."""
    by_count, min_length, found, visits = goals[0].by_count, goals[0].min_length, 0, 0
    for watched in lists.anchors:
        for index in range(watched.first, watched.first + watched.size):
            node = lists.nodes[index]
            nodes[found], values[found] = index, node.count if by_count else node.utility
            found += (node.utility >= min_utility) & (node.count >= min_count) & (node.length >= min_length)
            visits += node.count
    return found, visits


@kernel
def _forget_removed(lists: Lists, is_present: Flags) -> None:
    """Zero the count of every node that holds a removed item. No basket will reach it again."""
    for watched in lists.anchors:
        removed_at = LONGEST
        for node in lists.nodes[watched.first : watched.first + watched.size]:
            if node.length <= removed_at:
                removed_at = LONGEST if is_present[node.rank] else node.length
            if removed_at < LONGEST:
                node.count = 0
