"""The daemon's options, which `run` and `check` share, and the settings that they make."""

import difflib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_miner import defaults
from stream_miner.cli.config import QUERIES, load_config
from stream_miner.cli.options import CLUSTER, CONNECTION, FILE, MONEY, QUERY, TAXONOMY, Command, option
from stream_miner.errors import OptionError

if TYPE_CHECKING:
    from stream_miner.daemon.settings import Settings

TOKEN_VARIABLE = "STREAM_MINER_TOKEN"
_BYTES = {"MB": 10**6, "GB": 10**9, "MIB": 2**20, "GIB": 2**30}
_PLAIN = (
    "state_dir",
    "input_topic",
    "output_topic",
    "dead_letter_topic",
    "visits_topic",
    "recommendations_topic",
)
_OPTIONS: list[Any] = [
    option(
        "--config",
        "FILE",
        "TOML, with any of these options and [queries.NAME].",
        type=FILE,
        is_eager=True,
        callback=load_config,
        expose_value=False,
    ),
    option("--input-topic", "NAME", "Where baskets come from.", default=defaults.INPUT_TOPIC),
    option("--output-topic", "NAME", "Where snapshots go.", default=defaults.OUTPUT_TOPIC),
    option("--dead-letter-topic", "NAME", "Where bad messages go.", default=defaults.DEAD_LETTER_TOPIC),
    option("--state-dir", "FOLDER", "Where checkpoints are kept.", type=Path, default="state"),
    option(
        "--window", "all|N|DURATION", "The baskets to mine, such as 100000 or 28d.", default=defaults.WINDOW
    ),
    option("--publish-every", "DURATION", "Between snapshots.", default="5s"),
    option("--metrics-host", "ADDRESS", "Where HTTP listens.", default="127.0.0.1"),
    option(
        "--metrics-port",
        "PORT",
        "For the live page, /metrics, /healthz and /readyz.",
        type=click.IntRange(0, 65535),
        default=9464,
    ),
    option(
        "--token-file", "FILE", "Holds the token for the page's API; or set STREAM_MINER_TOKEN.", type=FILE
    ),
    option("--max-memory", "SIZE", "Stop before the window needs more, such as 4GB. [default: all there is]"),
    QUERY,
    option(
        "--group-by", "group", "Also give results for each message's group.", type=click.Choice(["group"])
    ),
    TAXONOMY,
    option(
        "--model", "FILE", "From `places train`: follow users, and recommend. Implies --group-by.", type=FILE
    ),
    option("--visits-topic", "NAME", "With a model: visits, GPS fixes and requests to forget."),
    option("--recommendations-topic", "NAME", "With a model.", default=defaults.RECOMMENDATIONS_TOPIC),
    MONEY,
    CONNECTION,
    option(
        "--shard-count",
        "N",
        "How many daemons share the partitions. Each gives only its groups.",
        type=click.IntRange(1),
        default=1,
    ),
    option("--shard-index", "N", "Which of them this is, from 0.", type=click.IntRange(0), default=0),
    CLUSTER,
    option("--log-format", "json|text", "[default: text on a terminal]", type=click.Choice(["json", "text"])),
]


def daemon_options(command: Command) -> Command:
    for add in reversed(_OPTIONS):
        command = add(command)
    return command


def settings_of(context: click.Context, values: dict[str, Any]) -> "Settings":
    from stream_miner.cli.inputs import taxonomy_of
    from stream_miner.daemon.settings import DEFAULT_QUERIES, Settings
    from stream_miner.engine.span import parse_duration

    queries = context.meta.get(QUERIES, {})
    if given := QUERY.given(values):
        queries = {"default": {}} | queries | {"default": queries.get("default", {}) | given}
    shard = values["shard_index"], values["shard_count"]
    grouped = {"per_group": True} if values["group_by"] or values["model"] else {}
    return Settings(
        **{name: values[name] for name in (*_PLAIN, "window", "places")},
        **_loaded(values),
        publish_seconds=parse_duration(values["publish_every"]) / 1e6,
        queries={name: grouped | dict(query) for name, query in (queries or DEFAULT_QUERIES).items()},
        taxonomy=taxonomy_of(values),
        shard=None if shard == (0, 1) else shard,
        max_memory_bytes=_parse_size(values["max_memory"]) if values["max_memory"] else None,
    )


def token_of(values: dict[str, Any]) -> str | None:
    path = values["token_file"]
    token = path.read_text(errors="replace").strip() if path else os.environ.get(TOKEN_VARIABLE)
    if token is not None and not re.fullmatch("[!-~]{16,}", token):
        raise OptionError("the token must be 16 or more ASCII characters, with no spaces")
    return token


def misspelt_variables(context: click.Context) -> list[str]:
    """Those that are no option but are close to one. Others may be anybody's, as Kubernetes' are."""
    known = [str(each.envvar) for each in context.command.params] + [TOKEN_VARIABLE, "STREAM_MINER_PASSWORD"]
    ends = [name.removeprefix("STREAM_MINER_") for name in known]
    return [
        f"{name} is not an option: did you mean STREAM_MINER_{hint}?"
        for name in os.environ
        if name.startswith("STREAM_MINER_") and name not in known
        for hint in difflib.get_close_matches(name.removeprefix("STREAM_MINER_"), ends, n=1, cutoff=0.8)
    ]


def _loaded(values: dict[str, Any]) -> dict[str, Any]:
    """Each needs heavy imports, which the daemon is spared unless it is asked for."""
    loaded: dict[str, Any] = {}
    if values["prices"]:
        from stream_miner.formats.files.reader import read_prices

        loaded["prices"] = read_prices(values["prices"])
    if values["model"]:
        from stream_miner.places import load_model

        loaded["model"] = load_model(values["model"])
    if values["cluster"]:
        from stream_miner.cluster.engine import Cluster

        loaded["cluster"] = Cluster(values["cluster"], values["shards"])
    return loaded


def _parse_size(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([MG]I?B)", text.strip().upper())):
        raise OptionError(f"max_memory must be a size such as 800MB or 4GiB, not {text!r}")
    return max(int(float(match[1]) * _BYTES[match[2]]), 1)
