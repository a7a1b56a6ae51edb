"""A retailer's questions, answered from the engine: what changed, and what to offer. No I/O."""
