"""`stream-miner offers`"""

import json
import logging
from typing import Any

import click

from stream_miner.cli.options import COLUMNS, MONEY, SALES, WINDOW, option
from stream_miner.cli.terminal import show_with_progress

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
@option("--cart", "ITEM", "An item in the cart. Repeatable.", multiple=True)
@option("--count", "N", "How many offers.", type=click.IntRange(1, 100), default=5)
@option("--exclude", "ITEM", "Never offer it. Repeatable.", multiple=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@WINDOW
@COLUMNS
@MONEY
def offers(**values: Any) -> None:
    """Suggest items for a cart, from the sales in files."""
    show_with_progress(lambda: _offers(values))


def _offers(values: dict[str, Any]) -> object:
    from stream_miner.cli import inputs, views
    from stream_miner.miner import Miner

    miner = Miner(values["window"], places=values["places"])
    miner.update(inputs.baskets_of(values["files"], values))
    if unsold := [row.items[0] for row in miner.totals([item] for item in values["cart"]) if not row.count]:
        log.warning("Not sold in this window: %s", ", ".join(unsold))
    found = miner.offers(values["cart"], values["count"], values["exclude"])
    if not values["as_json"]:
        return views.offers_view(found)
    click.echo("".join(json.dumps(offer._asdict()) + "\n" for offer in found), nl=False)
    return None
