"""Speed of evaluation, and bias and coverage of pooling on outcomes drawn from known risks.

python benchmarks/evaluation.py speed
python benchmarks/evaluation.py coverage VISITS.csv.gz [--repeats 400]

VISITS is the NHAMCS 2010 emergency department file, recoded to the columns hospital, ambulance,
non_urgent, admitted, reason1, age, temp_c, pulse, resp_rate, sbp, spo2 and pain.
"""

import argparse

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from timing import timed

from sinepost.validation.evaluate import evaluate_clusters
from sinepost.validation.pool import pool_clusters

# Mean shift in log odds, mean slope, and their standard deviations between hospitals.
TRUTHS = {
    "calibrated": (0.0, 1.0, 0.0, 0.0),
    "heterogeneous": (0.0, 1.0, 0.4, 0.15),
    "miscalibrated": (0.3, 0.7, 0.4, 0.15),
}


def real_risks(visits, outcome):
    """Return each visit's hospital and its risk under a logistic model of triage findings."""
    visits = visits.dropna(subset=outcome)
    numbers = visits[["age", "temp_c", "pulse", "resp_rate", "sbp", "spo2", "pain"]]
    numbers = ((numbers - numbers.mean()) / numbers.std()).clip(-3, 3).fillna(0)
    features = np.column_stack([numbers, numbers**2, pd.get_dummies(visits["reason1"])])
    model = LogisticRegression(max_iter=1000).fit(features, visits[outcome])
    risk = model.predict_proba(features)[:, 1]
    return pd.DataFrame({"cluster": visits["hospital"].astype("str"), "risk": risk})


def true_risks(codes, log_odds, truth, rng):
    """Draw each hospital's line; return the true risks and the hospitals' slopes."""
    shift, slope, shift_sd, slope_sd = truth
    shifts = rng.normal(shift, shift_sd, codes.max() + 1)
    slopes = rng.normal(slope, slope_sd, codes.max() + 1)
    centre = logit(expit(log_odds).mean())
    return expit(centre + shifts[codes] + slopes[codes] * (log_odds - centre)), slopes


def true_values(codes, risk, truth, rng, draws=1000):
    """Return each measure's mean over hospitals, and a sample of single hospitals' values.

    These come from the true risks alone, with none of the code under test.
    """
    order = np.lexsort([risk, codes])
    codes, risk = codes[order], risk[order]
    n = np.bincount(codes)
    tie = np.cumsum(np.append(True, (np.diff(risk) != 0) | (np.diff(codes) != 0))) - 1
    expected = np.bincount(codes, risk)
    concordant, pairs, ratios, chance, slopes = [], [], [], [], []
    for _ in range(draws):
        p, drawn = true_risks(codes, logit(risk), truth, rng)
        q = 1 - p
        in_tie, in_hospital = np.bincount(tie, q), np.bincount(codes, q)
        below = (in_tie.cumsum() - in_tie / 2)[tie] - (in_hospital.cumsum() - in_hospital)[codes]
        concordant.append(np.bincount(codes, p * (below - q / 2)) / n)
        pairs.append(np.bincount(codes, p * (in_hospital[codes] - q)) / n)
        ratios.append(np.bincount(codes, p) / expected)
        chance.append(np.bincount(codes, p * q) / expected**2)
        slopes.append(drawn)
    # A meta-analysis weights hospitals by precision. That matters only where O:E follows case mix.
    precision = 1 / (np.mean(chance, axis=0) + np.var(ratios))
    means = {
        "c": np.sum(concordant) / np.sum(pairs),
        "oe": np.average(np.mean(ratios, axis=0), weights=precision),
        "oe unweighted": np.mean(ratios),
        "slope": truth[1],
    }
    return means, {"oe": np.ravel(ratios), "slope": np.ravel(slopes)}


def simulate(risks, truth, repeats):
    rng = np.random.default_rng(1)
    codes, risk = risks["cluster"].factorize()[0], risks["risk"].to_numpy()
    means, singles = true_values(codes, risk, truth, rng)
    runs = []
    for _ in range(repeats):
        p, _ = true_risks(codes, logit(risk), truth, rng)
        predictions = risks.assign(outcome=rng.random(p.size) < p)
        runs.append(pool_clusters(predictions, evaluate_clusters(predictions)))
    runs = pd.concat(runs).set_index("measure")
    for measure, true in means.items():
        found = runs.loc[measure.split()[0]]
        row = {
            "measure": measure,
            "truth": true,
            "bias": found["estimate"].mean() - true,
            "bias_se": found["estimate"].sem(),
            "coverage": ((found["lower"] <= true) & (true <= found["upper"])).mean(),
            "failed": found["estimate"].isna().sum(),
        }
        if measure in singles:
            ordered = np.sort(singles[measure])
            inside = ordered.searchsorted(found["pi_upper"]) - ordered.searchsorted(
                found["pi_lower"]
            )
            row["prediction_coverage"] = inside.mean() / ordered.size
        yield row


def regroup(risks, groups):
    """Merge the hospitals into a few large ones, and leave the smallest by itself."""
    sizes = risks["cluster"].value_counts()
    merged = pd.Series(np.arange(sizes.size) % groups, sizes.index).astype("str")
    merged.iloc[-1] = "tiny"
    return risks.assign(cluster=risks["cluster"].map(merged))


def coverage(path, repeats):
    adults = pd.read_csv(path).query("age >= 18")
    cohorts = {
        f"{name}, {outcome}": real_risks(visits, outcome)
        for name, visits in {"ambulance": adults.query("ambulance == 1"), "adults": adults}.items()
        for outcome in ["non_urgent", "admitted"]
    }
    cohorts["16 large and 1 tiny"] = regroup(cohorts["ambulance, admitted"], 16)
    cohorts["3 large and 1 tiny"] = regroup(cohorts["ambulance, admitted"], 3)
    for cohort, risks in cohorts.items():
        sizes = f"{len(risks):,} visits, {risks['cluster'].nunique()} hospitals"
        for name, truth in TRUTHS.items():
            print(f"\n{cohort} ({sizes}, {risks['risk'].mean():.0%} events), {name}")
            table = pd.DataFrame(simulate(risks, truth, repeats))
            print(table.round(4).to_string(index=False), flush=True)


def plain_loop(predictions):
    """The usual way: the same point estimates, and standard errors for the two fits only."""
    rows = []
    for _, part in predictions.groupby("cluster"):
        y, p = part["outcome"].to_numpy(), part["risk"].to_numpy()
        family, ones = sm.families.Binomial(), np.ones(y.size)
        intercept = sm.GLM(y, ones, family, offset=logit(p)).fit()
        slope = sm.Logit(y, np.column_stack([ones, logit(p)])).fit(disp=False)
        rows.append(
            {
                "c": roc_auc_score(y, p),
                "oe": y.sum() / p.sum(),
                "intercept": intercept.params[0],
                "intercept_se": intercept.bse[0],
                "slope": slope.params[1],
                "slope_se": slope.bse[1],
                "brier": brier_score_loss(y, p),
                "cox_snell": 1 - np.exp(2 * (log_loss(y, p) - log_loss(y, ones * y.mean()))),
            }
        )
    return pd.DataFrame(rows)


def speed():
    rng = np.random.default_rng(1)
    for rows, hospitals in [(100_000, 16), (100_000, 350), (1_000_000, 16), (1_000_000, 3000)]:
        risk = expit(rng.normal(-2.5, 1.3, rows))
        cluster = pd.Series(rng.integers(hospitals, size=rows)).map("{:04}".format).astype("str")
        outcome = (rng.random(rows) < risk).astype(int)
        predictions = pd.DataFrame({"cluster": cluster, "outcome": outcome, "risk": risk})
        theirs, peer = timed(plain_loop, predictions)
        ours, seconds = timed(evaluate_clusters, predictions)
        _, pooling = timed(pool_clusters, predictions, ours)
        np.testing.assert_allclose(ours[theirs.columns], theirs, atol=1e-4)
        print(
            f"{rows:>9,} rows, {hospitals:>4} hospitals: {seconds:.2f} s of CPU against "
            f"{peer:.2f} s, {peer / seconds:.1f} times faster; pooling {pooling:.2f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("speed").set_defaults(command=speed)
    simulation = commands.add_parser("coverage")
    simulation.add_argument("path")
    simulation.add_argument("--repeats", type=int, default=400)
    simulation.set_defaults(command=coverage)
    options = vars(parser.parse_args())
    options.pop("command")(**options)
