"""The search of one anchor at a time, over the tree (by utility) or the graph (by support)."""
