"""Which column of a table plays which role."""

import re
from collections.abc import Sequence

from stream_miner.errors import InputError
from stream_miner.formats.settings import Reading

# In lower case, without spaces or punctuation. A name of an earlier line wins over later ones.
_USUAL_NAMES = {
    "basket": [
        "basket basketid",
        "invoice invoiceno invoiceid invoicenumber transaction transactionid transactionno tid "
        "order orderid orderno ordernumber receipt receiptid receiptno billno",
    ],
    "item": ["item itemid", "stockcode sku productid productcode itemcode", "product productname itemname"],
    "amount": ["amount", "salesvalue sales revenue linetotal utility"],
    "quantity": ["quantity qty"],
    "price": ["price unitprice"],
    "time": ["time timestamp datetime transactiontimestamp", "invoicedate orderdate transactiondate date"],
    "label": ["label", "description"],
}


def choose_columns(header: Sequence[str], reading: Reading, source: str) -> dict[str, list[str]]:
    """For each role that the table has, its column; or two, for a date and a time."""
    roles = [*_USUAL_NAMES, "group_by"]
    named = {role: name for role in roles if (name := getattr(reading, role))}
    chosen = {role: [_named(header, name, role, source)] for role, name in named.items()}
    free = [column for column in header if [column] not in chosen.values()]
    unwanted = {"amount"} if reading.price or reading.prices else set()
    unwanted |= {"price"} if reading.amount or reading.prices else set()
    for role in _USUAL_NAMES:
        if role not in {*chosen, *unwanted} and (column := recognise(free, role, source)):
            chosen[role] = [column]
    if "amount" in chosen and not reading.price:
        chosen.pop("price", None)
    elif "amount" in chosen:
        raise InputError("give either --amount or --price, not both")
    dates = [column for column in free if _plain(column) == "date"]
    if dates and not reading.time and _plain(chosen["time"][0]) == "time":
        chosen["time"].insert(0, dates[0])
    for role in ("basket", "item"):
        if role not in chosen:
            raise InputError(f"{source}: name the {role} column with --{role}. {_listed(header)}")
    return chosen


def recognise(header: Sequence[str], role: str, source: str) -> str | None:
    for names in _USUAL_NAMES[role]:
        matches = [column for column in header if _plain(column) in names.split()]
        if len(matches) > 1:
            raise InputError(
                f"{source}: {matches[0]!r} or {matches[1]!r} could be the {role}: choose with --{role}"
            )
        if matches:
            return matches[0]
    return None


def _named(header: Sequence[str], name: str, role: str, source: str) -> str:
    matches = [name] if name in header else [column for column in header if _plain(column) == _plain(name)]
    if len(matches) != 1:
        raise InputError(f"{source} has no column {name!r} for --{role.replace('_', '-')}. {_listed(header)}")
    return matches[0]


def _plain(column: str) -> str:
    return re.sub(r"[\W_]", "", column.lower().partition("_duplicated_")[0])


def _listed(header: Sequence[str]) -> str:
    return f"The first row must name the columns, and it has: {', '.join(map(repr, header)):.400}"
