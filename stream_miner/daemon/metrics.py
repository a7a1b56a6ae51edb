"""Prometheus metrics. The loop sets them, so a scrape never waits for the engine. None names an item."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from stream_miner.daemon.answers import OK, Answer
from stream_miner.engine.engine import Statistics

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, namespace="stream_miner", registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="stream_miner", registry=registry)

        def histogram(name: str, meaning: str) -> Histogram:
            return Histogram(name, meaning, namespace="stream_miner", registry=registry, buckets=_SECONDS)

        self.lag = gauge("lag_records", "Offsets produced but not yet applied.", "partition")
        self.messages = counter("messages", "Records read.")
        self.baskets = counter("baskets", "Baskets decoded, including those late or resent.")
        self.rejects = counter("rejects", "Bad messages, and bad baskets in sound messages.")
        self.skipped_lines = counter("skipped_lines", "Lines with no item.")
        self.held = gauge("held_baskets", "Baskets set aside until their jump in time is confirmed.")
        self.last_checkpoint = gauge("last_checkpoint_timestamp_seconds", "When the state was last saved.")
        self.retention = gauge("input_retention_seconds", "How long the input topic keeps a record.")
        self.last_snapshot = gauge("last_snapshot_timestamp_seconds", "When snapshots were last published.")
        self.update_seconds = histogram("update_seconds", "Decoding and applying one poll's messages.")
        self.mine_seconds = histogram("mine_seconds", "Bringing every query's result up to date.")
        self.publish_seconds = histogram(
            "publish_seconds", "One whole commit: checkpoint, mining and snapshots."
        )
        self._sizes = {
            "baskets": gauge("window_baskets", "Baskets in the window."),
            "lines": gauge("window_lines", "Lines in the window."),
            "items": gauge("window_items", "Distinct items in the window."),
            "tree_items": gauge("tree_items", "Promising items in the FUUP tree."),
            "tree_nodes": gauge("tree_nodes", "Nodes of the FUUP tree."),
            "graph_items": gauge("graph_items", "Large items in the DLG graph."),
            "graph_edges": gauge("graph_edges", "Counted edges of the DLG graph."),
        }
        self._late = counter("late_baskets", "Baskets that were outside the window on arrival.")
        self._resent = counter("resent_baskets", "Baskets dropped as resends.")
        self._fup = counter(
            "fup_items", "Items by FUP case: size in the window, then the batch.", "structure", "case"
        )
        self._upkeep = counter("upkeep", "Items promoted or removed, and rebuilds.", "structure", "event")
        self._itemsets = gauge("result_itemsets", "Itemsets in the last snapshot.", "query")
        self._rules = gauge("result_rules", "Rules in the last snapshot.", "query")
        self._watched = gauge("watched_itemsets", "Itemsets whose totals are tracked.", "query")
        self._over_limit = gauge("query_over_limit", "1 while a query has no result.", "query")
        self._before: Statistics | None = None

    def show_engine(self, now: Statistics, is_new: bool = False) -> None:
        """Counters start at zero, whatever the engine counted while it was restored."""
        before, self._before = now if is_new or not self._before else self._before, now
        for name, gauge in self._sizes.items():
            gauge.set(getattr(now, name))
        self._late.inc(now.late - before.late)
        self._resent.inc(now.resent - before.resent)
        for labels, total in now.fup_cases.items():
            self._fup.labels(*labels).inc(total - before.fup_cases[labels])
        for labels, total in now.upkeep.items():
            self._upkeep.labels(*labels).inc(total - before.upkeep[labels])

    def show_answers(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self._itemsets.labels(answer.name).set(answer.itemset_count)
            self._rules.labels(answer.name).set(answer.rule_count)
            self._watched.labels(answer.name).set(answer.query.watched)
            self._over_limit.labels(answer.name).set(answer.status != OK)
