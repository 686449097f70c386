"""A complete scorer for a model file, as model-file.md defines it, with no dependency.

`predict(json.load(file), patient)` takes numbers, lower-case levels (joined by "; " for a
`multiple`), times as HH:MM, and None for missing.
"""

import math
import struct
from itertools import pairwise


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def expit(x):
    return 1 / (1 + math.exp(min(-x, 700)))


def walk(tree, terms):
    """Return the nodes from the root to the patient's leaf."""
    path = [0]
    while tree["left"][node := path[-1]] != -1:
        x = terms[tree["term"][node]]
        left = tree["missing_left"][node] if x is None else single(x) < tree["threshold"][node]
        path.append(tree["left"][node] + (0 if left else 1))
    return path


def read(spec, given, has_other):
    """Return a number, a set of levels, or None."""
    if spec["kind"] == "time" and given is not None:
        return 60 * int(given[:2]) + int(given[3:])
    if spec["kind"] in ("number", "time"):
        return 0 if given is None and spec["blank_means_none"] else given
    if given is None:
        return {"none"} if spec["blank_means_none"] else None
    levels = set(given.split("; ")) if spec["kind"] == "multiple" else {given}
    return levels if has_other else levels & set(spec["levels"]) or None


def term_value(term, spec, x):
    if term["kind"] == "value":
        return term["fill"] if x is None else x
    if term["kind"] == "missing" or x is None:
        return int(term["kind"] == "missing" and x is None)
    if term["kind"] == "level":
        return int(bool(x & set(term["levels"])))
    if term["kind"] == "other":
        return int(bool(x - set(spec["levels"])))
    lower = -math.inf if term["lower"] is None else single(term["lower"])
    upper = math.inf if term["upper"] is None else single(term["upper"])
    above, below = single(x) >= lower, single(x) < upper
    return int(above or below if lower > upper else above and below)


def is_possible(spec, x):
    if spec["indicator"]:
        return x in (0, 1)
    return not spec["possible"] or spec["possible"][0] <= x <= spec["possible"][1]


def may_score(model, patient, values):
    for limit in model["population"]:
        x = patient[limit["column"]]
        if x is None or (limit["values"] and x not in limit["values"]):
            return False
        if limit["min"] is not None and x < limit["min"]:
            return False
        if limit["max"] is not None and x > limit["max"]:
            return False
    missing = 0
    for spec in model["inputs"]:
        if (x := values[spec["name"]]) is None:
            missing += not spec["blank_means_none"]
            if spec["required"]:
                return False
        elif not is_possible(spec, x):
            return False
    return model["max_missing"] is None or missing <= model["max_missing"]


def predict(model, patient):
    """Return the risk and each input's contribution, or None."""
    score, update, fix = model["score"], model["update"], model["recalibration"]
    specs = {spec["name"]: spec for spec in model["inputs"]}
    every_term = score["terms"] + (update["terms"] if update else [])
    pooled = {term["variable"] for term in every_term if term["kind"] == "other"}
    values = {name: read(spec, patient[name], name in pooled) for name, spec in specs.items()}
    if not may_score(model, patient, values):
        return None
    shares = dict.fromkeys(specs, 0)

    def terms_of(part):
        return [term_value(t, specs[t["variable"]], values[t["variable"]]) for t in part["terms"]]

    def add_up(part, scale=1):
        total = 0
        for at, x in enumerate(terms_of(part)):
            coefficient, mean = part["coefficients"][at], part["means"][at] if part["means"] else 0
            total += coefficient * (x or 0)
            shares[part["terms"][at]["variable"]] += scale * coefficient * ((x or 0) - mean)
        return total

    if score["kind"] == "trees":
        terms, log_odds = terms_of(score), score["intercept"]
        for tree in score["trees"]:
            path = walk(tree, terms)
            log_odds = single(log_odds + tree["value"][path[-1]])
            for parent, child in pairwise(path):
                name = score["terms"][tree["term"][parent]]["variable"]
                shares[name] += tree["value"][child] - tree["value"][parent]
    elif score["kind"] == "linear":
        log_odds = score["intercept"] + add_up(score)
    elif score["slope"] is not None:
        log_odds = score["intercept"] + score["slope"] * add_up(score, score["slope"])
    else:
        total = add_up(score)
        risk = [b for b in score["bands"] if b["lower"] is None or b["lower"] <= total][-1]["risk"]
        log_odds = math.log(risk / (1 - risk))

    if fix and fix["kind"] == "logistic":
        log_odds = fix["intercept"] + fix["slope"] * log_odds
    elif fix:
        risk, before, after = expit(log_odds), fix["before"], fix["after"]
        at = max(at for at in range(len(before) - 1) if before[at] <= risk)
        along = (risk - before[at]) / (before[at + 1] - before[at])
        risk = min(max(after[at] + along * (after[at + 1] - after[at]), 1e-15), 1 - 1e-15)
        log_odds = math.log(risk / (1 - risk))
    if update:
        shares = {name: update["slope"] * share for name, share in shares.items()}
        log_odds = update["intercept"] + update["slope"] * log_odds + add_up(update)
    return expit(log_odds), list(shares.values())
