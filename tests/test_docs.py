"""The docs' examples run, their links lead somewhere, and their flags exist."""

import re
import shlex

import click
import pytest
from live import ROOT

from stream_miner.cli.main import main
from stream_miner.formats.messages import usual_rows
from stream_miner.formats.rows import RowReader

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags(page):
    for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        titles = re.findall("^#+ (.*)", linked.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
        ]
    for line in re.findall("(?:^|\\| )stream-miner (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        words, command = shlex.split(line, comments=True), main
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        assert {word for word in words if word.startswith("--")} <= {
            flag for each in command.params for flag in each.opts
        }


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_example_prints_what_it_says(page, capsys):
    exec(example := blocks(page, "python")[0], {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()


def test_the_example_message_and_configuration(cli, broker, tmp_path):
    assert (
        len(RowReader(4).build(usual_rows(blocks("docs/messages.md", "json")[0].encode(), False)).baskets)
        == 1
    )
    (tmp_path / "config.toml").write_text(blocks("docs/options.md", "toml")[0])
    flags = ["--config", tmp_path / "config.toml", "--brokers", broker.address, "--state-dir", tmp_path]
    assert "the queries bundles, pairs" in cli("check", *flags).stdout


def test_the_commands_on_files_run(cli, tmp_path, monkeypatch):
    import polars as pl

    monkeypatch.chdir(tmp_path)
    rows = [
        (n, item, 2, f"2026-0{3 + n % 2}-{1 + n % 28:02}", n % 3)
        for n in range(99)
        for item in ("tea", "jam")
    ]
    sales = pl.DataFrame(rows, ["basket", "item", "amount", "date", "store_id"], orient="row")
    for name in ("sales.csv", "sales.csv.gz", "march.csv", "april.csv", "groceries.csv"):
        sales.write_csv(name, compression="gzip" if name.endswith("gz") else "uncompressed")
    for name in ("sales.parquet", "2026-*.parquet"):
        sales.write_parquet(name)
    pl.DataFrame({"item": ["tea"], "department": ["food"], "product_category": ["drinks"]}).write_parquet(
        "products.parquet"
    )
    text = "".join(block for page in PAGES for block in blocks(page, "sh"))
    lines = re.findall("^stream-miner ((?:mine|compare|offers) (?!.*--cluster).*)", text, re.MULTILINE)
    assert len(lines) > 8
    assert [line for line in lines if cli(*shlex.split(line, comments=True)).exit_code] == []
