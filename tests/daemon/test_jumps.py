"""A stray time must not empty the window, and a true jump must not be lost."""

import random
from contextlib import closing

import pytest
from records import NOW, apply, window

from stream_miner.daemon.checkpoints import Store
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.state import State

LAST_YEAR = NOW - 365 * 86_400


@pytest.fixture
def start(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield lambda: State(Settings(state_dir=tmp_path, window="1000s"), store)


def at(*times):
    return [{"time": time, "items": ["tea"]} for time in times]


def times(state):
    return sorted(int(each.time.timestamp()) for each in window(state))


@pytest.mark.parametrize("before", [1, 500])
@pytest.mark.parametrize("stray", [{"items": ["tea"]}, *at(NOW, LAST_YEAR + 1900)])
def test_a_stray_is_held_aside_even_across_a_restart(start, stray, before):
    state = start()
    apply(
        state,
        *at(*range(LAST_YEAR, LAST_YEAR + before)),
        stray,
        *at(*range(LAST_YEAR + before, LAST_YEAR + 600)),
    )
    state.commit()
    for each in (state, start()):
        assert (times(each), each.window().held) == (list(range(LAST_YEAR, LAST_YEAR + 600)), 1)


def test_a_till_with_a_wrong_clock_confirms_nothing(start):
    state = start()
    for second in range(500):
        apply(state, *at(LAST_YEAR + second, NOW - 500 + second))
    assert (len(times(state)), state.held) == (500, 500)


def test_a_run_of_baskets_confirms_the_jump_but_not_a_stray_among_them(start):
    state, later = start(), LAST_YEAR + 50_000
    apply(state, *at(*range(LAST_YEAR, LAST_YEAR + 100)))
    apply(state, *at(later, NOW, later + 1))
    assert state.held == 3
    apply(state, *at(*range(later + 2, later + 20)))
    assert (times(state), state.held) == (list(range(later, later + 20)), 1)


def test_a_quiet_spell_on_a_live_stream_is_no_jump(start):
    state = start()
    apply(state, *at(NOW, NOW))
    apply(state, *at(NOW + 9000), timestamp=(NOW + 9000) * 1000)
    assert (times(state), state.held) == ([NOW + 9000], 0)


@pytest.mark.parametrize("seed", range(20))
def test_a_partition_that_runs_ahead_loses_nothing(start, seed):
    rng, state = random.Random(seed), start()
    everything, partitions = range(LAST_YEAR, LAST_YEAR + 20_000, 7), [[], [], []]
    for time in everything:
        rng.choices(partitions, weights=[30, 10, 1])[0].append(time)
    while any(partitions):
        partition, size = rng.choice(partitions), rng.choice([1, 2, 30, 400])
        apply(state, *at(*partition[:size]))
        del partition[:size]
    state.commit()
    assert (times(state), state.held) == ([time for time in everything if time > everything[-1] - 1000], 0)
