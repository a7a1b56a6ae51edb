"""A query as users write it, built on trackers: groups, levels, filters, measures and rules."""
