"""The one reader behind `mine`, `feed` and `read_baskets`.

A container gives a *sheet* of cells. Its *layout* makes those one line of a sale in
each row, `lines` makes their text numbers, and `assembly` makes them baskets.
"""
