import json
import shlex
import signal
import subprocess
import sys
import time
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from live import COMMAND

CASES = Path(__file__).parents[1] / "cases"
SALES = CASES / "repeated_item.csv"


def rows(path):
    return [json.loads(line, parse_float=Decimal) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("batches", [[], ["--batch-size", 1]])
@pytest.mark.parametrize("path", sorted(CASES.glob("*.json")), ids=lambda path: path.stem)
def test_inputs_that_break_other_miners(cli, tmp_path, path, batches):
    case, itemsets, rules = json.loads(path.read_text()), tmp_path / "i.jsonl", tmp_path / "r.jsonl"
    flags = [*shlex.split(case["options"]), *batches, "--output", itemsets, "--rules", rules]
    assert cli("mine", path.with_suffix(".csv"), *flags).exit_code == 0
    assert [(row["items"], row["utility"], row["count"]) for row in rows(itemsets)] == [
        (row["items"], Decimal(row["utility"]), row["count"]) for row in case["itemsets"]
    ]
    if "rules" in case:
        assert [
            (r["antecedent"], r["consequent"], r["count"], float(r["confidence"])) for r in rows(rules)
        ] == [
            (r["antecedent"], r["consequent"], r["count"], float(Fraction(r["confidence"])))
            for r in case["rules"]
        ]


def test_the_table_shows_the_options_in_force_including_those_from_the_environment(cli):
    result = cli("mine", SALES, STREAM_MINER_MIN_UTILITY="13")
    assert "--by utility --min-utility 13" in result.stderr
    assert result.stdout.splitlines()[-1].split() == ["jam", "+", "oil", "15", "1", "33.33%"]


def test_names_stay_text_in_the_terminal(cli, tmp_path):
    (tmp_path / "sales.csv").write_text("basket,item\n1,[bold]\x1b[2Jtea\n")
    assert "[bold]\\x1b[2Jtea" in cli("mine", tmp_path / "sales.csv", "--min-support", 1).stdout


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--min-support", "1.0"], 2, "--min-support: 1.0 is ambiguous"),
        (["--output", "out.xml"], 2, "must end in .jsonl"),
        (["--output", SALES], 2, "already reads or writes it"),
        (["--window", "28d"], 1, "needs a time"),
        (
            ["--min-utility", 0, "--max-results", 2],
            1,
            "Raise --min-utility, set --max-length, or raise --max-results",
        ),
    ],
)
def test_errors_are_one_line_that_names_the_flag(cli, flags, code, message):
    result = cli("mine", SALES, *flags)
    assert result.exit_code == code
    assert message in result.stderr.splitlines()[-1]


def test_a_replay_gets_past_a_nearly_empty_window_that_is_over_the_limit(cli, tmp_path):
    (tmp_path / "sales.dat").write_text(" ".join(map(str, range(30))) + "\n" + "1\n" * 20)
    result = cli(
        "mine", tmp_path / "sales.dat", "--min-support", "50%", "--batch-size", 1, "--max-results", 99
    )
    assert result.stdout.splitlines()[-1].split() == ["1", "21", "21", "100.00%"]


def test_help_imports_nothing_heavy():
    code = "import sys, stream_miner.cli.main; print({'numpy', 'polars', 'kafka', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_standard_input():
    command = [COMMAND, "mine", "-", "--min-utility", "13"]
    output = subprocess.run(command, input=SALES.read_bytes(), capture_output=True, check=True)
    assert b"jam + oil" in output.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "No itemsets: --min-support 10 leaves none; without it, the best has utility"),
        (["--min-utility", 999], "No itemsets: --min-utility 999 leaves none"),
        (["--min-utility", 1, "--include", "gin"], "No itemsets: include ['gin'] leaves none"),
        (
            ["--min-utility", 999, "--min-length", 9],
            "together, --min-utility 999 and --min-length 9 leave none",
        ),
        (["--min-utility", 1, "--max-length", 1], "No rules: no itemset has two items or more"),
    ],
)
def test_an_empty_result_is_a_success_that_names_the_filter(cli, tmp_path, flags, message):
    result = cli("mine", SALES, *flags, "--rules", tmp_path / "rules.csv")
    assert (result.exit_code, message in result.stderr) == (0, True), result.stderr


def test_ctrl_c_ends_a_long_search_and_leaves_no_file(tmp_path):
    (tmp_path / "sales.dat").write_text((" ".join(map(str, range(60))) + "\n") * 2)
    flags = [
        "--min-utility",
        "1",
        "--min-length",
        "30",
        "--max-length",
        "30",
        "--top",
        "1",
        "--max-work",
        "1e18",
    ]
    command = [COMMAND, "mine", "sales.dat", "--by", "utility", *flags, "--output", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("2 baskets" in line for line in process.stderr)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["sales.dat"]


def test_one_item_does_not_fill_the_table_but_files_keep_every_row(cli, tmp_path):
    (tmp_path / "sales.dat").write_text("".join(f"post {item}\n" for item in "abcdef"))
    flags = [tmp_path / "sales.dat", "--min-support", 1, "--min-length", 2]
    shown = cli("mine", *flags).stdout
    assert (shown.count("+ post"), "3 are hidden" in shown, "--exclude post" in shown) == (3, True, True)
    assert cli("mine", *flags, "--rows-per-item", 0).stdout.count("+ post") == 6
    cli("mine", *flags, "--output", tmp_path / "out.jsonl")
    assert len(rows(tmp_path / "out.jsonl")) == 6
