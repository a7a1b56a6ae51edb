"""The long-running miner: consume, checkpoint, publish."""
