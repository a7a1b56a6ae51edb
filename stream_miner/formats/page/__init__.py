"""The page, as one file that loads nothing else. Served, it asks the API; saved, it holds its data."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from stream_miner.engine.queries.query import Query
from stream_miner.retail.offers import Offers
from stream_miner.retail.overview import overview

REPORT_GROUPS = 500
_SCRIPTS = ("elements.js", "graph.js", "page.js")


@cache
def live_page() -> bytes:
    return _page(None)


def report_page(query: Query, offers: Offers, per_item: int | None) -> bytes:
    """With the largest groups, and the offers for each item shown."""
    first = overview(query, None, per_item)
    groups = sorted(
        sorted(first["groups"], key=lambda name: -len(query.selections[name].core.window))[:REPORT_GROUPS]
    )
    views = [first, *(overview(query, name, per_item) for name in groups)]
    items = {item for view in views for row in view["bundles"] for item in row["items"]}
    by_item = [
        (item, [each._asdict() for each in offers.for_cart([item], 8)])
        for item in ["", *sorted(items)[:2_000]]
    ]
    for view in views:
        del view["groups"]
    return _page({"groups": groups, "views": views, "offers": by_item})


def _page(data: Any) -> bytes:
    def read(name: str) -> str:
        return files(__name__).joinpath(name).read_text(encoding="utf-8")

    def allowed(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    style, script = read("page.css"), "\n".join(map(read, _SCRIPTS))
    policy = (
        f"default-src 'none'; connect-src 'self'; style-src {allowed(style)}; script-src {allowed(script)}"
    )
    embedded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    return read("page.html").format(policy=policy, style=style, script=script, data=embedded).encode()
