"""How far under the thresholds a search looks.

A wide gap makes a certificate last, but on dense data it multiplies the work.
So each anchor starts with the gap it had last time, and narrows it whenever the
work spent inside the gap outgrows a third of the work that the result needs.
"""

from stream_miner.engine.amounts import NO_FLOOR
from stream_miner.engine.arrays import Record
from stream_miner.engine.compiled import inline

MAX_SLACK = 5  # each level below it halves the gap, and level 0 has none
SPARE_WORK = 8192


@inline
def raise_floors(goal: Record, progress: Record) -> None:
    """Follow the thresholds and the slack. Within an anchor, floors never fall."""
    slack, min_utility, min_count = progress.slack, progress.min_utility, progress.min_count
    utility_floor, count_floor = min_utility, min_count
    if slack:
        utility_floor -= (min_utility * 2 // 5) >> (MAX_SLACK - slack)
        count_floor -= (min_count * 2 // 5) >> (MAX_SLACK - slack)
    if goal.by_count or (slack and min_utility <= 0):
        # An itemset that was never seen is worth 0, so only its count can rule it out.
        utility_floor = NO_FLOOR
    elif min_utility > 0 and (min_count == 1 or slack == MAX_SLACK):
        count_floor = 0  # a rare itemset can become frequent at any moment, so watch it too
    progress.utility_floor = max(progress.utility_floor, utility_floor)
    progress.count_floor = max(progress.count_floor, count_floor)


@inline
def begin_anchor(goal: Record, progress: Record, previous: Record) -> None:
    progress.slack = previous.slack if goal.with_slack else 0
    progress.utility_floor, progress.count_floor = NO_FLOOR, 0
    progress.needed_work = progress.spare_work = 0
    progress.pruned_by_count = progress.pruned_by_tie = progress.neighbours_named = False
    raise_floors(goal, progress)


@inline
def spend_spare(goal: Record, progress: Record, previous: Record, work: int) -> None:
    progress.spare_work += work
    if (
        progress.slack
        and progress.spare_work > SPARE_WORK + max(progress.needed_work, previous.needed_work) // 3
    ):
        progress.slack -= 1
        progress.spare_work = 0
        raise_floors(goal, progress)


@inline
def certify(goal: Record, progress: Record, certificate: Record) -> None:
    """Record what the finished search has ruled out."""
    certificate.worker = progress.worker
    certificate.size = progress.nodes - certificate.first
    certificate.needed_work = progress.needed_work
    if goal.with_slack:
        was_easy = 4 * progress.spare_work < SPARE_WORK + progress.needed_work // 3
        certificate.slack = min(progress.slack + was_easy, MAX_SLACK)
    utility_ceiling, count_ceiling = progress.utility_floor - 1, progress.count_floor - 1
    if progress.pruned_by_tie and goal.by_count:
        count_ceiling = progress.min_count
    elif progress.pruned_by_tie:
        utility_ceiling = progress.min_utility
    # A clause that ruled nothing out gets a ceiling that no drift can lift.
    by_count = progress.pruned_by_count or progress.utility_floor <= 0
    certificate.count_ceiling = count_ceiling if by_count else 2 * NO_FLOOR
    certificate.utility_ceiling = utility_ceiling if utility_ceiling >= NO_FLOOR else 2 * NO_FLOOR
