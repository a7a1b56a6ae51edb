"""DLG's bit vectors for one item's baskets: bit b of a column says that its item is in basket b.

Column c is words[c * width:(c + 1) * width]. Its amounts are amounts[c * baskets:],
and are valid only where its bit is set. Column 0 marks the baskets that count.
"""

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Int32s, Int64s
from stream_miner.engine.compiled import inline
from stream_miner.engine.machine import popcount, prefetch


@inline
def look_ahead(stored: Stored, baskets: Codes, place: int) -> None:
    """An item's baskets lie far apart, so the later ones are fetched while this one is read."""
    if place + 12 < len(baskets):
        prefetch(stored.starts, baskets[place + 12])
        prefetch(stored.details, baskets[place + 6])
        prefetch(stored.items, stored.starts[baskets[place + 6]])
        prefetch(stored.items, stored.starts[baskets[place + 6] + 1] - 1)


@inline
def load_columns(
    stored: Stored, baskets: Codes, column_of: Int32s, columns: int, words: Int64s, amounts: Int64s
) -> None:
    """Fill the columns of the items whose `column_of` is not 0, and their amounts if there is room."""
    width = (len(baskets) + 63) >> 6
    for word in range(columns * width):
        words[word] = 0
    for place in range(len(baskets)):
        basket, word, bit = baskets[place], place >> 6, 1 << (place & 63)
        look_ahead(stored, baskets, place)
        lines = slice(stored.starts[basket], stored.starts[basket + 1])
        for item in stored.items[lines]:
            words[np.uint64(column_of[item] * width + word)] |= bit
        if len(amounts):
            for item, amount in zip(stored.items[lines], stored.amounts[lines]):  # noqa: B905
                amounts[np.uint64(column_of[item] * len(baskets) + place)] = amount
        words[word] = words[word] & ~bit if stored.details[basket].is_return else words[word] | bit


@inline
def intersect(first: Int64s, second: Int64s, counted: Int64s, both: Int64s) -> int:
    """Write first & second to `both`, and return how many of those baskets count."""
    count = 0
    for word in range(len(both)):
        shared = first[word] & second[word]
        both[word] = shared
        count += popcount(shared & counted[word])
    return count


@inline
def lowest_bit(word: int) -> int:
    return popcount(word ^ (word - 1)) - 1


@inline
def add_amounts(bits: Int64s, first: Int64s, second: Int64s, sums: Int64s | None) -> int:
    """The total of first + second over the baskets in `bits`. Each basket's sum goes to `sums`."""
    total = 0
    for word in range(len(bits)):
        remaining = bits[word]
        while remaining:
            place = (word << 6) + lowest_bit(remaining)
            remaining &= remaining - 1
            amount = first[place] + second[place]
            total += amount
            if sums is not None:
                sums[place] = amount
    return total
