"""A cohort with secrets planted in it, and its private tables, made without fitting anything."""

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import expit

from sinepost.records.flow import Flow
from sinepost.release.control import control
from sinepost.study.release import Release
from sinepost.study.sample_size import SampleSize
from sinepost.validation.describe import describe_cohort
from sinepost.validation.evidence import evaluation_tables
from sinepost.validation.grouping import Grouping, as_levels, with_unknown
from sinepost.validation.pool import pool_clusters, pool_errors
from sinepost.validation.sample_size import judge_sample_size

SIZES = {"ASHBY": 1500, "BRIGG": 1100, "CAISTOR": 900, "DALTON": 700, "EPWORTH": 300, "FILEY": 90}


def planted(seed=0, sizes=SIZES):
    """FILEY has 3 events, 4 patients have leprosy, and 3 were given an antivenom."""
    random = np.random.default_rng(seed)
    cluster = np.repeat(list(sizes), list(sizes.values()))
    n = cluster.size
    pulse = random.normal(85, 15, n).round()
    risk = expit(-1.2 + (85 - pulse) / 15 + random.normal(0, 0.5, n))
    frame = pd.DataFrame(
        {
            "key": [f"MARKER{row:05d}" for row in range(n)],
            "cluster": cluster,
            "time": pd.Timestamp("2020-01-03") + pd.to_timedelta(random.integers(0, 80, n), "D"),
            "outcome": (random.random(n) < risk).astype(int),
            "risk": risk,
            "threshold": 0.4 + 0.013 * pd.factorize(cluster)[0],
            "pulse": np.where(random.random(n) < 0.01, np.nan, pulse),
            "complaint": random.choice(
                ["fall", "cut", "fit", "rash", None], n, p=[0.5, 0.3, 0.17, 0.02, 0.01]
            ),
            "drug_antivenom": 0.0,
        }
    )
    small = frame.index[cluster == "FILEY"]
    frame.loc[small, "outcome"] = (np.arange(small.size) < 3).astype(int)
    frame.loc[frame.index[:4], "complaint"] = "leprosy"
    frame.loc[frame.index[5:8], "drug_antivenom"] = 1.0
    return frame.astype({"complaint": "category"})


def private_tables(frame, predictors=("pulse", "complaint", "drug_antivenom"), pool=False):
    levels = as_levels(frame["complaint"])
    group = Grouping("complaint", "complaint", levels)
    described = describe_cohort(frame, frame[list(predictors)], [group])
    described["sample_size"] = judge_sample_size(frame["outcome"], 6, SampleSize())
    evaluated = evaluation_tables(frame, pd.DataFrame({"complaint": with_unknown(levels)}))
    flow = Flow("cohort", len(frame) + 43, start="Rows read")
    for step, end in (("Outcome unknown", 3), ("age is under 18", 43)):
        flow.exclude(step, np.arange(flow.kept.size) < end)
    tables = {"cohort/flow": flow.table()}
    for stage, found in (("describe", described), ("evaluate", evaluated)):
        tables |= {f"{stage}/{name}": table for name, table in found.items()}
    if pool:
        tables["pool/pooled"] = pool_clusters(frame, evaluated["performance"])
        tables["pool/errors"] = pool_errors(evaluated["errors"])
    return tables


def controlled(tables, account=None, **settings):
    return control(tables, account or {"title": "Planted"}, Release(**settings), b"secret")


def bounds(known, target):
    """Return the least and greatest sum of the target's cells that fit the known sums."""
    rows, sums = zip(*known, strict=True)
    ends = [
        linprog(sign * np.asarray(target, float), A_eq=np.array(rows, float), b_eq=sums)
        for sign in (1, -1)
    ]
    assert ends[0].success
    return round(ends[0].fun), round(-ends[1].fun) if ends[1].success else np.inf
