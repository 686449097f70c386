"""The whole simulation: every size that the cohort can supply, so many times."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from sinepost.analyses.findings import Findings
from sinepost.analyses.processes import in_processes
from sinepost.analyses.triage import tables
from sinepost.analyses.triage.population import Prepared
from sinepost.analyses.triage.repeat import Facts, run_repeat
from sinepost.analyses.triage.sets import patients_for
from sinepost.analyses.triage.tables import REPEAT_COLUMNS, SIZE
from sinepost.progress import Progress
from sinepost.study.triage import Triage, Trial
from sinepost.validation.workers import Workers


@dataclass(frozen=True, repr=False)
class Simulation(Findings):
    summary: pd.DataFrame
    """Each learner at each size: medians, with 2.5th and 97.5th percentiles."""
    differences: pd.DataFrame
    """Logistic regression less XGBoost, on the same sets."""
    boxes: pd.DataFrame
    """Quartiles and whiskers of the errors, and of their differences."""
    learning: pd.DataFrame
    """How near each size comes to the largest."""
    sizes: pd.DataFrame
    """The patients in each set, and why a size was skipped."""
    bands: pd.DataFrame
    """The predictors as they were used. Its events are those who need the care."""
    flow: pd.DataFrame
    repeats: pd.DataFrame
    """One row for each learner, size and repeat."""


def plan_sizes(prepared: Prepared, settings: Triage) -> pd.DataFrame:
    population, prevalence = prepared.population, prepared.prevalence
    sizes = pd.DataFrame({SIZE: settings.events_per_parameter, "parameters": population.parameters})
    sizes["training"] = [patients_for(n * population.parameters, prevalence) for n in sizes[SIZE]]
    sizes["validation"] = sizes["test"] = patients_for(settings.test_events, prevalence)
    sizes["needed"] = sizes[["training", "validation", "test"]].sum(axis="columns")
    sizes["available"] = population.patients
    sizes["reason"] = ""
    sizes.loc[sizes["training"] < 2 * settings.search.folds, "reason"] = (
        "Too few patients to split into folds"
    )
    sizes.loc[sizes["needed"] > sizes["available"], "reason"] = (
        "The three sets need more patients than the cohort has"
    )
    sizes.insert(1, "skipped", sizes["reason"] != "")
    return sizes


def simulate(prepared: Prepared, settings: Triage, seed: int, workers: Workers) -> Simulation:
    """Each repeat is seeded by its number, so it is the same however the work is shared out."""
    population, sizes = prepared.population, plan_sizes(prepared, settings)
    possible = sizes[~sizes["skipped"]]
    set_sizes = possible[["training", "test"]].to_numpy().tolist()
    trial = Trial(**{name: getattr(settings, name) for name in Trial.model_fields})
    problem = f"triage {population.digest} {trial.model_dump_json()} {seed}"
    run = in_processes(partial(run_repeat, population, trial, seed), workers)

    def at_each_size(repeat: int) -> list[dict[str, Facts]]:
        runs = [(training, test, repeat) for training, test in set_sizes]
        return workers.gather([(f"{problem} {each}", partial(run, *each)) for each in runs])

    numbers = range(1, settings.repeats + 1)
    found = workers.for_each(
        at_each_size, numbers, Progress("triage", len(numbers) * len(possible))
    )
    rows = [
        {"learner": learner, SIZE: size, "repeat": repeat} | facts
        for repeat, answers in zip(numbers, found, strict=True)
        for size, answer in zip(possible[SIZE], answers, strict=True)
        for learner, facts in answer.items()
    ]
    repeats = pd.DataFrame(rows, columns=REPEAT_COLUMNS)
    repeats = repeats.astype(dict.fromkeys(REPEAT_COLUMNS[3:], float))
    repeats = repeats.sort_values(REPEAT_COLUMNS[:3], ignore_index=True)
    return Simulation(
        tables.summarise(repeats, settings.undertriage),
        tables.differences(repeats),
        tables.boxes(repeats),
        tables.learning_curve(repeats, sizes),
        sizes,
        prepared.bands,
        prepared.flow,
        repeats,
    )
