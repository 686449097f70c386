import json
from dataclasses import asdict
from typing import Annotated

import typer

from sinepost.errors import InputError


def samplesize(
    parameters: Annotated[
        int, typer.Option(metavar="N", help="One for each number, and each level but the first.")
    ],
    prevalence: Annotated[float, typer.Option(help="The share with the outcome, such as 0.09.")],
    c_statistic: Annotated[float | None, typer.Option(help="The C statistic expected.")] = None,
    r2: Annotated[float | None, typer.Option(help="Or the Cox-Snell R² expected.")] = None,
    shrinkage: Annotated[float, typer.Option(help="The calibration slope to aim for.")] = 0.9,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say how many patients a model needs, by Riley's criteria.

    Example: sinepost samplesize --parameters 637 --prevalence 0.09 --r2 0.102
    """
    from sinepost.api.sample_size import sample_size

    if c_statistic is None and r2 is None:
        raise InputError("Give the performance that you expect, with --c-statistic or --r2.")
    needed = sample_size(
        parameters=parameters,
        prevalence=prevalence,
        c_statistic=c_statistic,
        r2=r2,
        shrinkage=shrinkage,
    )
    if as_json:
        print(json.dumps(asdict(needed)))
        return
    aims = {
        "shrinkage": f"for a calibration slope of {shrinkage:g} in new patients",
        "optimism": "for at most 0.05 of optimism in Nagelkerke's R²",
        "intercept": "for the overall risk to within 0.05",
    }
    print(
        f"{needed.n:,} patients, with {needed.events:,} events "
        f"({needed.events_per_parameter:.2f} a parameter), at a Cox-Snell R² of {needed.r2:.4g}"
    )
    for criterion, size in needed.criteria.items():
        print(f"{size:>11,} {aims[criterion]}")
