"""Kafka, as `run`, `feed` and `watch` use it. The traps of the client library end here."""
