"""For each predicted location, the itemsets that earn most there."""

from typing import Any

from stream_miner.engine.queries.query import Query
from stream_miner.engine.results import Itemsets
from stream_miner.errors import OptionError
from stream_miner.places.model import Model, Trail

LOCATIONS, ITEMSETS = 3, 3


class Recommender:
    """With a query's result as it is now. It stays usable from any thread while the miner moves on."""

    def __init__(self, model: Model, query: Query | None = None) -> None:
        self._model = model
        self._tables: dict[str | None, Itemsets] = {}
        self._rows: dict[str | None, list[dict[str, Any]]] = {}
        if query is not None:
            if not query.options.per_group:
                raise OptionError(
                    "recommendations need a query with per_group, whose groups are the locations"
                )
            query.itemsets()
            self._tables = {group: selection.itemsets() for group, selection in query.selections.items()}

    def recommend(
        self, user: str | None, since: Trail = (), count: int = LOCATIONS, method: str = "default"
    ) -> list[dict[str, Any]]:
        """A location with no itemsets of its own gets the overall ones."""
        found = []
        for location, score in self._model.predict(user, since, count, method):
            own = self.best_at(location)
            found.append(
                {
                    "location": location,
                    "score": round(score, 4),
                    "local": bool(own),
                    "itemsets": own or self.best_at(None),
                }
            )
        return found

    def best_at(self, group: str | None) -> list[dict[str, Any]]:
        if group in self._tables and group not in self._rows:
            rows = self._tables[group][:ITEMSETS]
            self._rows[group] = [
                {"items": row.items, "utility": row.utility, "count": row.count} for row in rows
            ]
        return self._rows.get(group, [])
