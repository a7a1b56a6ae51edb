"""Which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence

from stream_miner.errors import InputError
from stream_miner.formats.files.settings import Reading

Columns = dict[str, int]  # by role; `date` goes with a `time` that has only the clock

# In lower case, without spaces or punctuation. A name of an earlier line wins over later ones.
_USUAL_NAMES = {
    "basket": [
        "basket basketid basketno",
        "invoice invoiceno invoiceid invoicenumber transaction transactionid transactionno transactionnumber "
        "tid order orderid orderno ordernumber receipt receiptid receiptno receiptnumber billno ticketnumber",
    ],
    "item": [
        "item itemid",
        "stockcode sku productid productcode itemcode barcode ean upc",
        "product productname itemname article",
    ],
    "amount": ["amount", "salesvalue salesamount sales revenue linetotal lineamount totalprice utility"],
    "quantity": ["quantity qty quantityordered units"],
    "price": ["price unitprice priceeach"],
    "time": [
        "time timestamp datetime transactiontimestamp transactiontime",
        "invoicedate orderdate transactiondate saledate date",
    ],
    "label": ["label", "description productname itemname"],
    "store": ["store storeid storeno storenumber shop shopid branch branchid", "till tillid register"],
}
_ANY_USUAL_NAME = {name for lines in _USUAL_NAMES.values() for line in lines for name in line.split()}
USUAL_ROLES = list(_USUAL_NAMES)
ROLES = [*USUAL_ROLES, "group_by", "user"]


def choose_columns(header: Sequence[str], reading: Reading, source: str, usual: Sequence[str]) -> Columns:
    """The columns that were named, and for the `usual` roles those that have a usual name."""
    named = {role: name for role in ROLES if (name := getattr(reading, role))}
    chosen = {role: find_column(header, name, role, source) for role, name in named.items() if name != "none"}
    if "amount" in chosen and "price" in chosen:
        raise InputError("give either --amount or --price, not both")
    unwanted = {"amount", "price"} if reading.prices or {"amount", "price"} & {*chosen} else set()
    for role in usual:
        free = ["" if place in chosen.values() else name for place, name in enumerate(header)]
        is_open = role not in {*named, *unwanted} and not (role == "price" and "amount" in chosen)
        if is_open and (column := recognise(free, role, source)) is not None:
            chosen[role] = column
    dates = [place for place, name in enumerate(header) if _plain(name) in _USUAL_NAMES["time"][1].split()]
    if "time" in chosen and _plain(header[chosen["time"]]) in ("time", "transactiontime") and len(dates) == 1:
        chosen["date"] = dates[0]
    return chosen


def recognise(
    header: Sequence[str], role: str, source: str, usual: Mapping[str, list[str]] = _USUAL_NAMES
) -> int | None:
    for names in usual[role]:
        matches = [place for place, column in enumerate(header) if _plain(column) in names.split()]
        if len(matches) > 1:
            first, second = (header[place] for place in matches[:2])
            raise InputError(f"{source}: {first!r} or {second!r} could be the {role}: choose with --{role}")
        if matches:
            return matches[0]
    return None


def count_column_names(row: Sequence[str], reading: Reading) -> int:
    """How many of the cells name a role."""
    named = {_plain(name) for role in ROLES if (name := getattr(reading, role))}
    return len({*map(_plain, row)} & {*_ANY_USUAL_NAME, *named} - {""})


def listed(header: Sequence[str]) -> str:
    return f"The columns are {', '.join(map(repr, header)):.400}"


def find_column(header: Sequence[str], name: str, role: str, source: str) -> int:
    matches = [place for place, column in enumerate(header) if column == name] or [
        place for place, column in enumerate(header) if _plain(column) == _plain(name)
    ]
    if len(matches) != 1:
        flag, how_many = role.replace("_", "-"), "more than one" if matches else "no"
        raise InputError(f"{source} has {how_many} column {name!r} for --{flag}. {listed(header)}")
    return matches[0]


def _plain(column: str) -> str:
    """Also without a unit, as in "Price (EUR)"."""
    return re.sub(r"\s[(\[][^\s]{1,3}[)\]]$|[\W_]", "", column.lower())
