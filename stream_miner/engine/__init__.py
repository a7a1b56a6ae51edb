"""Exact, incremental mining. Takes baskets and returns values, with no I/O."""
