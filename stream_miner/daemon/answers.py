"""Each named query's status and rows, ready to publish."""

import logging
import time

from stream_miner.engine.queries.query import Query
from stream_miner.engine.results import Itemsets
from stream_miner.errors import LimitError
from stream_miner.formats.snapshots import NO_ROWS, encode_rows
from stream_miner.retail.changes import Changes, changes_between

log = logging.getLogger(__name__)

OK = "ok"
_RETRY_AFTER = 4  # times as long as the failed search took, so that ingestion keeps most of the time


class Answer:
    """A query over its limit says so, is left alone for a while, and recovers by itself."""

    def __init__(self, name: str, query: Query) -> None:
        self.name, self.query = name, query
        self.status, self.rows = OK, NO_ROWS
        self.itemset_count = self.rule_count = 0
        self.changes: Changes | None = None  # since the last snapshot that had rows
        self.last_changes: Changes | None = None  # the latest that were not empty
        self._encoded: Itemsets | None = None
        self._published: Itemsets | None = None
        self._failed_at_arrival, self._retry_at = -1, 0.0

    def refresh(self, arrivals: int) -> None:
        """`arrivals` changes whenever the window does."""
        started = time.monotonic()
        if self.status != OK and (arrivals == self._failed_at_arrival or started < self._retry_at):
            return
        try:
            itemsets, rules = self.query.itemsets(), self.query.rules()
        except LimitError as error:
            if self.status == OK:
                log.warning("Query %s is over its limit, and will be tried again: %s", self.name, error)
            self.status, self.rows, self._encoded = f"over limit: {error}", NO_ROWS, None
            self.itemset_count, self.rule_count, self.changes = 0, 0, None
            now = time.monotonic()
            self._failed_at_arrival, self._retry_at = arrivals, now + _RETRY_AFTER * (now - started)
            return
        if self.status != OK:
            log.info("Query %s is within its limits again", self.name)
        if itemsets is not self._encoded:
            groups = list(filter(None, self.query.selections)) if self.query.options.groups_only else None
            self.status, self.rows, self._encoded = OK, encode_rows(itemsets, rules, groups), itemsets
            self.itemset_count, self.rule_count = len(itemsets), len(rules)
        self.changes = None if self._published is None else changes_between(self._published, itemsets)
        if self.changes and any(self.changes.counts.values()):
            self.last_changes = self.changes

    def note_published(self) -> None:
        self._published = self._published if self._encoded is None else self._encoded
