"""The state folder: what is committed comes back, and damage is never passed over in silence."""

import errno
import os
import random
import shutil
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live import basket
from records import FUZZ, NOW, apply, mutations, window

from stream_miner import CheckpointError
from stream_miner.daemon import journal
from stream_miner.daemon.checkpoints import CURRENT, PREVIOUS, Store
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.state import State

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "state-1"
LOG = "baskets-00000000.log"


@contextmanager
def opened(folder, **settings):
    with closing(Store(folder)) as store:
        yield State(Settings(state_dir=folder, **{"window": "all"} | settings), store)


def sale(number):
    return {"id": str(number), "time": NOW - 1000 + number, **basket(tea=number)}


@pytest.fixture
def folder(tmp_path):
    """Two checkpoints: of three baskets, and of five."""
    with opened(tmp_path) as state:
        for numbers in (range(3), range(3, 5)):
            apply(state, *map(sale, numbers))
            state.commit()
    return tmp_path


def test_what_was_not_committed_is_forgotten_with_its_offsets(folder, monkeypatch):
    monkeypatch.setattr(journal, "_FRAME_BASKETS", 1)  # so that it reaches the disk
    with opened(folder) as state:
        apply(state, sale(5))
    with opened(folder) as state:
        assert (len(window(state)), state.checkpoint.offsets) == (5, {0: 5})
        apply(state, sale(6))
        state.commit()
    with opened(folder) as state:
        assert [each.id for each in window(state)] == list("012346")


@pytest.mark.parametrize(("name", "kept_bytes"), [(CURRENT, 0), (CURRENT, 60), (LOG, -1)])
def test_a_torn_checkpoint_falls_back_to_the_previous(folder, caplog, name, kept_bytes):
    (folder / name).write_bytes((folder / name).read_bytes()[:kept_bytes])
    for _ in range(2):
        with opened(folder) as state:
            assert (len(window(state)), state.checkpoint.offsets) == (3, {0: 3})
            state.commit()
    assert "previous checkpoint" in caplog.text


@pytest.mark.parametrize("lost", [[LOG], [CURRENT, PREVIOUS]])
def test_it_never_starts_empty_in_silence(folder, lost):
    for name in lost:
        (folder / name).unlink()
    with pytest.raises(CheckpointError, match=r"cannot resume.*move the folder aside"), opened(folder):
        pass


@FUZZ
@given(data=st.data(), name=st.sampled_from([CURRENT, PREVIOUS, LOG]))
def test_any_damage_gives_a_committed_state_or_an_error(tmp_path_factory, data, name):
    def outcome(damage):
        copy = tmp_path_factory.getbasetemp() / "damaged"
        shutil.rmtree(copy, ignore_errors=True)
        damage(shutil.copytree(VERSION_1, copy))
        try:
            with opened(copy, window="28d") as state:
                return window(state), state.checkpoint.offsets, state.held
        except CheckpointError:
            return None

    damaged = data.draw(mutations((VERSION_1 / name).read_bytes()))
    sound = [outcome(lambda _: None), outcome(lambda copy: (copy / CURRENT).unlink()), None]
    assert outcome(lambda copy: (copy / name).write_bytes(damaged)) in sound


class CrashError(Exception):
    pass


@pytest.mark.parametrize("failure", [CrashError(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("seed", range(5))
def test_a_failure_at_any_disk_operation_leaves_baskets_and_offsets_in_step(
    tmp_path, monkeypatch, seed, failure
):
    rng, armed, failures = random.Random(seed), [], 0

    def failing(operation):
        def operate(*arguments, **keywords):
            if armed and rng.random() < 0.05:
                raise failure
            return operation(*arguments, **keywords)

        return operate

    for owner, name in [(os, "fsync"), (Path, "replace"), (Path, "open"), (Path, "unlink")]:
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    monkeypatch.setattr(journal, "_FRAME_BASKETS", 100)  # so that logs are replaced often
    committed = 0
    while committed < 300:
        armed.clear()
        with opened(tmp_path, window="20") as state:
            done = state.checkpoint.offsets.get(0, 0)
            assert done >= committed
            assert [each.amounts["tea"] for each in window(state)] == list(range(done))[-20:]
            armed.append(True)
            try:
                while True:
                    first, done = done, done + rng.randint(1, 9)
                    apply(state, *(basket(tea=number) for number in range(first, done)))
                    state.commit()
                    committed = done
            except (CrashError, CheckpointError) as error:
                assert isinstance(failure, CrashError) or "No space left on device" in str(error)
                failures += 1
    assert failures > 5
    assert len(list(tmp_path.glob("*.log"))) <= 3


def test_the_folder_does_not_grow_with_history(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_FRAME_BASKETS", 500)
    with opened(tmp_path, window="100") as state:
        for first in range(0, 20_000, 100):
            apply(state, *(basket(tea=number) for number in range(first, first + 100)))
            state.commit()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 100_000


def test_a_second_daemon_is_refused_the_folder(folder):
    with opened(folder), pytest.raises(CheckpointError, match="another daemon is using it"):
        Store(folder)


@pytest.mark.parametrize("change", [{"input_topic": "other"}, {"places": 2}])
def test_settings_that_the_baskets_depend_on_cannot_change(folder, change):
    with pytest.raises(CheckpointError, match=f"written with {next(iter(change))}"), opened(folder, **change):
        pass


def test_a_shorter_window_keeps_the_baskets_and_a_longer_one_says_what_it_lacks(folder):
    for span, ids, lacks in [("9", "01234", False), ("2", "34", False), ("4", "34", True), ("4", "34", True)]:
        with opened(folder, window=span) as state:
            state.commit()
            assert ("".join(each.id for each in window(state)), bool(state.window().lacks)) == (ids, lacks)
    with opened(folder, window="4") as state:
        assert "a window of 2 had let go, up to 2027-01-15T07:43:23Z" in state.window().lacks
        apply(state, *map(sale, range(5, 8)))
        state.commit()
        assert state.window().lacks is None


def test_resends_are_dropped_across_restarts(tmp_path):
    untimed = {"id": "9", **basket(jam=1)}
    for minutes, size in [(0, 2), (9, 2), (11, 3)]:
        with opened(tmp_path) as state:
            apply(state, sale(1), untimed, timestamp=(NOW + 60 * minutes) * 1000)
            state.commit()
            assert len(window(state)) == size


def test_the_latest_n_go_by_record_timestamp_then_partition(tmp_path):
    with opened(tmp_path, window="2") as state:
        for name, timestamp, partition in [("a", 5, 1), ("b", 5, 0), ("c", 4, 2)]:
            apply(state, {"id": name, "items": ["tea"]}, timestamp=timestamp, partition=partition)
        state.commit()
    with opened(tmp_path, window="2") as state:
        apply(state, {"id": "d", "items": ["tea"]}, timestamp=5, partition=0)
        assert [each.id for each in window(state)] == ["a", "d"]


def test_format_1_still_opens(tmp_path):
    with opened(shutil.copytree(VERSION_1, tmp_path / "state"), window="28d") as state:
        assert [
            (each.id, each.group, str(each.time), each.is_return, each.amounts) for each in window(state)
        ] == [
            ("1", "east", "2026-03-01 08:26:00+00:00", False, {"tea": 2.5, "jam": 1}),
            ("2", None, "2026-03-02 09:00:00+00:00", True, {"tea": -1.25}),
        ]
        assert (state.checkpoint.offsets, state.held, state.engine.dictionary.labels) == (
            {0: 3},
            1,
            {"tea": "Assam"},
        )


def test_a_later_format_is_refused(folder):
    (folder / CURRENT).write_bytes((folder / CURRENT).read_bytes().replace(b'"version":1', b'"version":2'))
    with pytest.raises(CheckpointError, match="format 2"), opened(folder):
        pass
