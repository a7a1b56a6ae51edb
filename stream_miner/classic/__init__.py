"""The classic miners, each true to its data structure, for study and comparison.

Each is a function from a `Problem` to the itemsets that meet its threshold, with their
counts or utilities. Ranking, filters, rules and limits are the engine's.
"""
