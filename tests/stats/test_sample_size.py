"""The expected values are those of R's pmsampsize 1.1.3, and of a separate integration."""

import json

import pytest
from studies import call

import sinepost


@pytest.mark.parametrize(
    ("parameters", "prevalence", "r2", "criteria"),
    [
        (637, 0.09, 0.102, [52958, 26276, 126]),
        (20, 0.3, 0.1029, [1648, 528, 323]),
        (30, 0.25, 0.4089, [496, 673, 289]),
        (2, 0.5, 0.3471, [42, 43, 385]),
        (24, 0.174, 0.288, [623, 662, 221]),
    ],
)
def test_each_criterion_matches_r(parameters, prevalence, r2, criteria):
    needed = sinepost.sample_size(parameters=parameters, prevalence=prevalence, r2=r2)

    assert needed.n == max(criteria)
    assert list(needed.criteria.values()) == criteria


@pytest.mark.parametrize(
    ("c", "prevalence", "r2"),
    [
        (0.8, 0.09, 0.102510448095455),
        (0.7, 0.3, 0.103401260435134),
        (0.92, 0.25, 0.409370590705224),
        (0.85, 0.5, 0.347181479532621),
    ],
)
def test_c_is_turned_into_r_squared(c, prevalence, r2):
    needed = sinepost.sample_size(parameters=1, prevalence=prevalence, c_statistic=c)
    assert needed.r2 == pytest.approx(r2, abs=1e-7)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"r2": 0.5}, "Nagelkerke"),
        ({"r2": 0.1, "c_statistic": 0.8}, "not both"),
        ({"c_statistic": 0.5}, "c_statistic"),
        ({"r2": 0.1, "prevalence": 9}, "prevalence"),
        ({"r2": 0.1, "parameters": 0}, "parameters"),
    ],
)
def test_impossible_expectations_are_refused(given, message):
    with pytest.raises(sinepost.InputError, match=message):
        sinepost.sample_size(**{"parameters": 10, "prevalence": 0.09} | given)


def test_the_command_gives_the_protocols_figure():
    options = ["--parameters", 637, "--prevalence", 0.09, "--r2", 0.102, "--json"]
    found = json.loads(call("sinepost", "samplesize", *options).stdout)

    assert (found["n"], found["events"]) == (52958, 4767)
