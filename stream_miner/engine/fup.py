"""FUP's four-way partition of the items, which selects the upkeep that a batch needs.

An item is *large in the batch* if the batch raised its weight by more than it
raised the threshold. For a percentage on a growing window that is FUP's own
definition, and it stays sound with expiry, `top` and absolute thresholds:

| In the window | In the batch | Upkeep |
|---|---|---|
| large | large | keep |
| large | small | perhaps remove: its running total decides |
| small | large | perhaps add: its running total decides |
| small | small | nothing: it was under the threshold, and has lost ground |
"""

from stream_miner.engine.arrays import Int32s, Int64s
from stream_miner.engine.compiled import kernel
from stream_miner.engine.header import SMALL

CASES = ("large_large", "large_small", "small_large", "small_small")


@kernel
def partition(
    weights: Int64s,
    before: Int64s,
    rank_of: Int32s,
    threshold: int,
    rise: int,
    remove_below: int,
    cases: Int64s,
) -> tuple[int, int]:
    """Add each item to its case, and copy `weights` to `before`.

    Returns how many small items have reached the threshold, and how many large
    ones may be removed.
    """
    present = large = large_large = small_large = reached = fallen = 0
    for item in range(len(weights)):
        weight, is_large = weights[item], rank_of[item] != SMALL
        is_present = is_large | (weight > 0)
        gained = is_present & (weight - before[item] > rise)
        perhaps_remove, perhaps_add = is_large & (not gained), gained & (not is_large)
        fallen += perhaps_remove & (weight < remove_below)
        reached += perhaps_add & (weight >= threshold)
        present += is_present
        large += is_large
        large_large += is_large & gained
        small_large += perhaps_add
        before[item] = weight
    cases[0] += large_large
    cases[1] += large - large_large
    cases[2] += small_large
    cases[3] += present - large - small_large
    return reached, fallen
