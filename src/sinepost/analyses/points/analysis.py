"""The whole analysis: a score, and how it does on patients that it was not derived from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sinepost.analyses.findings import Findings
from sinepost.analyses.points import tables
from sinepost.analyses.points.cards import Card, Cards
from sinepost.analyses.points.score import Score
from sinepost.analyses.points.totals import bands_table, cut_offs_table, rates_table
from sinepost.models.description import describe_model
from sinepost.models.model_file import ModelFile
from sinepost.progress import Progress
from sinepost.stats.hosmer_lemeshow import hosmer_lemeshow
from sinepost.stats.paired import Pairing
from sinepost.stats.sample import Floats, Integers, Mask
from sinepost.stats.thresholds import confusion_at
from sinepost.study.folds import Folds
from sinepost.study.points import Points
from sinepost.study.variables import VariableDetails
from sinepost.validation.encoded import EncodedCohort
from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.final import stated_performance
from sinepost.validation.folds import FINAL
from sinepost.validation.pool import pool_clusters
from sinepost.validation.refits import count_hold_outs, each_hold_out
from sinepost.validation.workers import Workers


@dataclass(frozen=True, repr=False)
class PointsScore(Findings):
    """The final score, derived from every row, and the results of the held-out ones."""

    model: ModelFile
    points: pd.DataFrame
    """Each `variable` and `level`, with its `points`, `coefficient` and `odds_ratio`."""
    lines: pd.DataFrame
    """The same points as the card prints them."""
    scores: pd.DataFrame
    """Each total's `risk`, and the rate `observed` among held-out patients."""
    bands: pd.DataFrame
    """The same for each band of risk."""
    cut_offs: pd.DataFrame
    """Held-out sensitivity, specificity, PPV and NPV of each total or more."""
    youden: pd.DataFrame
    """The same where each card's cut-off was chosen in its training rows."""
    performance: pd.DataFrame
    """Each hospital's held-out C, calibration and the rest."""
    pooled: pd.DataFrame
    losses: pd.DataFrame
    """The C of the `unrounded` regression, and of any `main` model, less the score's."""
    losses_by_cluster: pd.DataFrame
    summary: pd.DataFrame
    """One row: the unit, the line from total to risk, and the Hosmer-Lemeshow test."""
    steps: pd.DataFrame
    """The final score's selection."""
    stability: pd.DataFrame
    """How many held-out cards had each item."""
    choices: pd.DataFrame
    """Each hospital's card's items and line, and last the final one's."""
    predictions: pd.DataFrame
    """Each row's `key`, `cluster`, `outcome`, and held-out `points` and `risk`."""


def analyse_points(
    cohort: EncodedCohort,
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    settings: Points,
    folds: Folds,
    workers: Workers,
    details: Mapping[str, VariableDetails] | None = None,
    main_risk: Floats | None = None,
) -> PointsScore:
    """`main_risk` is the main model's held-out risk for each row, or NaN."""
    final, cards, held_out = _hold_out(cohort, predictors, settings, folds, workers)
    tested = cohort.cluster >= 0
    names = pd.array(cohort.clusters, dtype="str").take(cohort.cluster, allow_fill=True)
    predictions = held_out.assign(cluster=names, outcome=cohort.outcome)[tested]
    rivals = {"unrounded": predictions["unrounded_risk"].to_numpy()}
    if main_risk is not None:
        rivals["main"] = main_risk[tested]

    performance = evaluate_clusters(predictions)
    pooled = pool_clusters(predictions, performance)
    scores = tables.scores_table(final, predictions)
    margin = predictions["points"] - predictions["cut_off"]
    youden = rates_table(confusion_at(predictions["outcome"], margin, [0]))
    youden.insert(0, "score", final.youden_cut_off)
    losses, losses_by_cluster = _losses(predictions, cohort.patient[tested], rivals)
    # Hospitals that are held out together share a card, which counts once.
    distinct = {id(card): set(card.items) for card in cards[:-1]}
    stated = stated_performance(pooled, rows, folds)
    return PointsScore(
        model=describe_model(final.model, rows, predictors, details, stated),
        points=tables.points_table(final),
        lines=tables.lines_table(final),
        scores=scores,
        bands=bands_table(scores),
        cut_offs=cut_offs_table(scores),
        youden=youden,
        performance=performance,
        pooled=pooled,
        losses=losses,
        losses_by_cluster=losses_by_cluster,
        summary=_summary(final, len(distinct), len(rows), predictions),
        steps=tables.steps_table(final),
        stability=tables.stability_table(final, [*distinct.values()]),
        choices=_choices([*cohort.clusters, FINAL], cards),
        predictions=rows[["key", "cluster", "outcome"]].assign(
            points=held_out["points"].astype("Int64").array,
            risk=held_out["risk"].to_numpy(),
        ),
    )


def _hold_out(
    cohort: EncodedCohort,
    predictors: pd.DataFrame,
    settings: Points,
    folds: Folds,
    workers: Workers,
) -> tuple[Score, list[Card], pd.DataFrame]:
    """Return the final score, each cluster's card and last that one, and each row's scores."""
    cards, final = Cards(cohort, predictors, settings, workers), []
    columns = ["points", "risk", "unrounded_risk", "cut_off"]
    scores = {name: np.full(len(predictors), np.nan) for name in columns}

    def derive(name: str, training: Mask, held_out: Mask) -> Card:
        if name == FINAL:
            final.append(cards.from_every_row())
            return Card.of(final[0], predictors[held_out])
        card = cards.tried(training, held_out)
        for column, values in {**card.scored, "cut_off": card.cut_off}.items():
            scores[column][held_out] = values
        return card

    progress = Progress("points", count_hold_outs(cohort, folds))
    found = each_hold_out(cohort, workers, folds, derive, progress)
    return final[0], found, pd.DataFrame(scores)


def _choices(names: list[str], cards: list[Card]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "held_out": name,
            "training_rows": card.training_rows,
            "items": len(card.items),
            "intercept": card.intercept,
            "slope": card.slope,
            "cut_off": card.cut_off,
            "item_names": "; ".join(card.items),
        }
        for name, card in zip(names, cards, strict=True)
    )


def _losses(
    predictions: pd.DataFrame, patient: Integers, rivals: dict[str, Floats]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compare on the same patients within each hospital, then over hospitals."""
    overall, by_cluster = [], []
    for name, risk in rivals.items():
        both = ~np.isnan(risk)
        own = predictions[both]
        cluster, clusters = own["cluster"].factorize(sort=True)
        pairing = Pairing.of(own["outcome"], cluster, patient[both])
        placed = pairing.placements(risk[both]), pairing.placements(own["risk"])
        overall.append({"against": name, "n": len(own), **pairing.difference(*placed)._asdict()})
        loss, variance = pairing.by_cluster(*placed)
        each = {"against": name, "cluster": clusters, "estimate": loss, "se": np.sqrt(variance)}
        by_cluster.append(pd.DataFrame(each))
    return pd.DataFrame(overall), pd.concat(by_cluster, ignore_index=True)


def _summary(final: Score, hold_outs: int, rows: int, predictions: pd.DataFrame) -> pd.DataFrame:
    test = hosmer_lemeshow(predictions["outcome"], predictions["risk"], held_out=True)
    summary = {
        "unit": final.settings.unit,
        "intercept": final.line[0],
        "slope": final.line[1],
        "items_offered": len(final.offered),
        "items": len(final.items),
        "separated": final.regression.separated,
        "hold_outs": hold_outs,
        "n": len(predictions),
        "events": int(predictions["outcome"].sum()),
        "never_held_out": rows - len(predictions),
        "hosmer_lemeshow": test.statistic,
        "hosmer_lemeshow_df": test.df,
        "hosmer_lemeshow_p": test.p,
    }
    return pd.DataFrame([summary])
