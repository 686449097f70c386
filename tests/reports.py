"""A whole study's aggregate tables, made in memory from risks whose truth is known."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

from sinepost.records.flow import Flow
from sinepost.report.blocks import Bullets, Figure, Heading, Link, Table
from sinepost.report.page import compose
from sinepost.report.sources import Sources
from sinepost.report.summary import opening
from sinepost.study.account import Account
from sinepost.study.sample_size import SampleSize
from sinepost.validation.describe import describe_cohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.evidence import evaluation_tables
from sinepost.validation.grouping import Grouping
from sinepost.validation.heterogeneity import explain_heterogeneity
from sinepost.validation.pool import pool_clusters, pool_errors, pool_without_small
from sinepost.validation.sample_size import judge_sample_size

MARKUP = '<b>$x^$ & "院"'


def sources_for(predictions, *, parameters=2, variable="pulse", **account):
    """`predictions` may have a `sex` and a `threshold`."""
    rows = predictions.reset_index(drop=True)
    random = np.random.default_rng(0)
    sex = pd.Series(rows.get("sex", random.choice(["female", "male"], len(rows))), dtype="category")
    number = np.where(random.random(len(rows)) < 0.2, np.nan, random.normal(80, 9, len(rows)))
    predictors = pd.DataFrame({variable: number, "sex": sex})
    times = pd.Series(pd.date_range("2020-01-01", "2020-06-30", len(rows)))
    described = describe_cohort(rows.assign(time=times), predictors, [Grouping("sex", "sex", sex)])
    evaluated = evaluation_tables(rows, predictors[["sex"]])
    performance = evaluated["performance"]
    pooled = pool_clusters(rows, performance)
    flow = Flow("cohort", len(rows) + 40, start="Rows read")
    flow.exclude("Under 18", np.arange(len(rows) + 40) < 40)
    tables = {
        **{f"describe/{name}": table for name, table in described.items()},
        **{f"evaluate/{name}": table for name, table in evaluated.items()},
        **_modelling([*performance["cluster"], ""], variable),
        "cohort/flow": flow.table(),
        "describe/sample_size": judge_sample_size(rows["outcome"], parameters, SampleSize()),
        "pool/pooled": pooled,
        "pool/without_small": pool_without_small(rows, performance, pooled),
        "pool/errors": pool_errors(evaluated["errors"]),
        "pool/heterogeneity": explain_heterogeneity(performance, evaluated["case_mix"]),
        "model/apparent": evaluate_clusters(rows.assign(cluster="all")),
    }
    return Sources(tables, Account(**{"title": "A study"} | account))


def _modelling(held_out, variable):
    models, names = pd.DataFrame({"held_out": held_out}), {"variable": [variable, "sex"]}

    def for_each(**columns):
        return models.merge(pd.DataFrame(columns), how="cross")

    return {
        "missingness/decisions": pd.DataFrame(names).assign(
            kind="number", blank_share=[0.4, 0], missing_share=[0.2, 0], kept=True, columns=1
        ),
        "eliminate/curve": for_each(kept=[2, 1], inner_c=[0.8, 0.7], chosen=[True, False]).assign(
            unit="variable"
        ),
        "narrow/profiles": for_each(
            value=[2, 3], rank=[1, 2], folds=[5, 1], inner_c=[0.8, 0.7]
        ).assign(hyperparameter="max_depth"),
        "fit/choices": models.assign(training_rows=900, variables=2, rounds=50, eta=0.1),
        "fit/variables": for_each(**names)[1:],
        "model/variables": pd.DataFrame(names).assign(contribution=[0.6, 0.2], share=[0.75, 0.25]),
    }


def changed(sources, tables=(), **account):
    return Sources({**sources.tables, **dict(tables)}, Account(**dict(sources.account) | account))


def concerns(sources):
    return " ".join(concern for section in compose(sources) for concern in section.concerns)


def block(sources, name):
    named = {getattr(b, "name", None): b for section in compose(sources) for b in section.blocks}
    return named.get(name)


def words(sources):
    """Return all that the page would say, without drawing it."""
    found = [opening(sources)]
    for section in compose(sources):
        found += [section.heading, *section.findings.values(), *section.concerns]
        for part in section.blocks:
            match part:
                case Table():
                    found += [part.caption, *part.columns]
                    found += [f"{cell.text} {cell.below}" for row in part.rows for cell in row]
                    found.append(part.note)
                case Figure():
                    found += [part.title, part.legend]
                case Heading() | Link():
                    found.append(part.text)
                case Bullets():
                    found += part.items
                case _:
                    found.append(part)
    return " ".join(" ".join(found).split())


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.feed(source)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.pieces.append(data)
