"""The `stream-miner` command. Commands import what they need when they run, so help is instant."""
