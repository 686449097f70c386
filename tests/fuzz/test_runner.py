"""The runner catches each kind of fault, and names the seed."""

import os
import random
import signal
import time

import pytest
from fuzzing import fuzz

from sinepost.errors import InputError


@pytest.fixture(autouse=True)
def unscaled(monkeypatch):
    monkeypatch.delenv("SINEPOST_FUZZ_SCALE", raising=False)


def is_seed_two(rng):
    return rng.getstate() == random.Random(2).getstate()


def refuses(rng, folder):
    assert not list(folder.iterdir())
    (folder / "left behind").touch()
    if is_seed_two(rng):
        raise InputError("No.")


def raises(rng, folder):
    if is_seed_two(rng):
        raise KeyError("lost")


def crashes(rng, folder):
    if is_seed_two(rng):
        os.kill(os.getpid(), signal.SIGTERM)  # as abrupt as a segfault, with no core dump


def spins(rng, folder):
    while is_seed_two(rng):
        pass


def waits(rng, folder):
    if is_seed_two(rng):
        time.sleep(600)


def swells(rng, folder):
    if is_seed_two(rng):
        held = b"x" * 150 * 2**20
        time.sleep(len(held))


def test_results_and_refusals_pass_and_are_counted():
    assert fuzz(refuses, 5) == {"accepted": 4, "refused": 1}


def test_several_cases_take_the_seeds_in_turn():
    assert fuzz([refuses, raises], 4) == {"accepted": 3, "refused": 1}


def test_the_environment_scales_the_number_of_cases(monkeypatch):
    monkeypatch.setenv("SINEPOST_FUZZ_SCALE", "3")
    assert fuzz(refuses, 5).total() == 15


@pytest.mark.parametrize(
    ("case", "caps", "said"),
    [
        (raises, {}, "(?s)Seed 2 ended with status 1.*KeyError: 'lost'"),
        (crashes, {}, "Seed 2 ended with status"),
        (spins, {"cpu_seconds": 0.3}, "Seed 2 took over 0.3 s of CPU"),
        (waits, {"idle_seconds": 1}, "Seed 2 was idle"),
        (swells, {"megabytes": 120}, "Seed 2 took over 120 MB"),
    ],
)
def test_a_fault_fails_with_its_seed(case, caps, said):
    with pytest.raises(AssertionError, match=said):
        fuzz(case, 3, **caps)
