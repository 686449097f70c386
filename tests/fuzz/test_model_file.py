"""Any model file gives the risks that its format defines, or a clear message."""

import datetime as dt
import json
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from calculators import MODELS, as_written, patients_for
from finished import documented
from fuzzing import fuzz
from mutations import NUMBERS, OTHERS, TEXTS, damaged, mutated

import sinepost
from sinepost.api.scorer import Scorer
from sinepost.calculator.page import render_calculator
from sinepost.errors import InputError

SYNTAX = [*'[]{}",:-.e\\\0', "NaN", "1e999", "9" * 5000, "[" * 5000, '"\\ud800"', '"version": 2,']
CELLS = [*NUMBERS, *TEXTS, *OTHERS, 10**5000, -(10**20), b"\xff", 1j, object(), {1, 2}, (), pd.NaT]
CELLS += [Decimal("NaN"), Decimal("1e9999"), np.ones(2), np.ones((2, 2)), pd.NA]
CELLS += [np.float16(1), np.uint64(2**63), np.str_("1"), dt.date.max, dt.timedelta.max, "9" * 400]
CELLS += [np.datetime64("NaT", "s"), np.array(1.0), pd.Series([1, 2]), [10**5000], dt.time(9, 30)]


@cache
def example(kind):
    """A small model with every field, and patients for it."""
    model = MODELS[kind]()
    fields = json.loads(model.to_bytes())
    if "trees" in fields["score"]:
        del fields["score"]["trees"][3:]
    fields["validation"] = [{"measure": "c", "estimate": 0.8, "lower": 0.7, "upper": 0.9}]
    fields["provenance"] = {"records": 3000, "clusters": 4, "period": ["2020-01", "2020-06"]}
    fields["learning"] = {"parameters": ["a", "b"], "covariance": [[1, 0], [0, 1]]}
    fields["extract"] = {"file": ["."], "ranges": {"pulse": [0, 300]}, "columns": {"age": "age"}}
    return fields, as_written(patients_for(model, 8), model)


def as_mappings(patients):
    return patients.astype(object).where(patients.notna(), None).to_dict("records")


def use(rng, folder, content, patients):
    """Every way of scoring agrees, and a file is written whole or not at all."""
    (folder / "model.json").write_bytes(content)
    model = sinepost.load_model(folder / "model.json")
    (folder / "again.json").write_bytes(model.to_bytes())
    assert sinepost.load_model(folder / "again.json").id == model.id

    scorer, out = Scorer(model, contributors=2), folder / "out" / "risks.csv"
    out.parent.mkdir()
    copies = 125 if rng.random() < 0.1 else 1  # enough for XGBoost to take over
    try:
        scorer.write(scorer.open(patients.iloc[np.tile(range(len(patients)), copies)]), out)
    except InputError:
        assert not list(out.parent.iterdir())
        raise
    written = pd.read_csv(out, usecols=["risk", "risk_notes"])
    assert len(written) == copies * len(patients)
    assert (written["risk"].between(0, 1) | written["risk_notes"].notna()).all()
    alone = [sinepost.predict(model, patient)["risk"] for patient in as_mappings(patients)]
    np.testing.assert_allclose(np.array(alone * copies, float), written["risk"], atol=1e-9)
    render_calculator(model).encode()
    return model, alone


def odd_fields(rng, folder):
    fields, patients = example(rng.choice(list(MODELS)))
    changed = mutated(rng, fields)
    text = json.dumps(changed).replace("Infinity", rng.choice(["Infinity", "1e999"]))
    model, risks = use(rng, folder, text.encode(), patients)
    if fields["name"] in ("start", "tmacs") or changed["inputs"] != fields["inputs"]:
        return  # The documented implementation knows no other spellings.
    if changed.get("population") == fields["population"]:
        predict, checked = documented(), json.loads(model.to_bytes())
        for patient, risk in zip(as_mappings(patients), risks, strict=True):
            coded = {"pain": None} if patient.get("pain") == 99 else {}
            expected = predict(checked, patient | coded)
            assert risk == (expected and pytest.approx(expected[0], abs=1e-6))


def damaged_bytes(rng, folder):
    fields, patients = example(rng.choice(list(MODELS)))
    use(rng, folder, damaged(rng, json.dumps(fields).encode(), SYNTAX), patients)


def swollen(rng, folder):
    """One list is thousands long, or one tree a chain that is near the limit of depth."""
    fields, patients = example("updated trees")
    score, count, depth = fields["score"], rng.choice([3000, 21_000]), rng.choice([100, 101])
    chain = {
        "left": [1, *(x for at in range(1, depth) for x in (-1, 2 * at + 1)), -1, -1],
        "threshold": [0.5] * (2 * depth + 1),
        "missing_left": [True] * (2 * depth + 1),
        "value": [rng.random() for _ in range(2 * depth + 1)],
    }
    chain["term"] = [min(left, 0) for left in chain["left"]]
    bands = [{"name": "low"}, *({"name": "x", "lower": at / count} for at in range(count))]
    changes = [
        {"score": score | {"trees": [chain]}},
        {"score": score | {"trees": [dict.fromkeys(chain, (-1,)) | {"missing_left": [0]}] * count}},
        {"score": score | {"terms": score["terms"] * (count // 20)}},
        {"bands": bands},
        {"population": fields["population"] * (count // 20)},
    ]
    use(rng, folder, json.dumps(fields | rng.choice(changes)).encode(), patients)


@cache
def built(kind):
    return MODELS[kind]()


def odd_cell(rng, folder):
    """Whatever Python value a cell holds, it has one risk or none, and costs no other row."""
    kind = rng.choice(["regression", "start", "tmacs"])
    patients = as_mappings(example(kind)[1])[:2]
    other = sinepost.predict(built(kind), patients[1])["risk"]
    patients[0][rng.choice(list(patients[0]))] = rng.choice(CELLS)
    frame = pd.DataFrame(patients, dtype=object)

    alone = sinepost.predict(built(kind), patients[0])
    risks = [*sinepost.predict(built(kind), frame)["risk"]]
    risks += [*sinepost.predict(built(kind), frame[:1])["risk"]]

    assert alone["risk_notes"] if alone["risk"] is None else 0 <= alone["risk"] <= 1
    np.testing.assert_array_equal(risks, np.array([alone["risk"], other, alone["risk"]], float))


def test_a_model_file_is_used_or_refused():
    endings = fuzz([*[odd_fields] * 20, *[damaged_bytes] * 9, swollen], 120)
    assert min(endings["accepted"], endings["refused"]) > 0.1 * endings.total()


@pytest.mark.parametrize(
    "field", ['"validation": [{"estimate": @}]', '"threshold": @', '"hyperparameters": {"x": @}']
)
@pytest.mark.parametrize("number", ["1e999", "9" * 400], ids=["infinite", "long"])
def test_a_number_too_large_to_hold_is_refused(tmp_path, field, number):
    text = built("tmacs").to_bytes().decode()[:-2] + f", {field.replace('@', number)}}}"
    (tmp_path / "model.json").write_text(text, encoding="utf-8")

    with pytest.raises(InputError, match="is damaged at"):
        sinepost.load_model(tmp_path / "model.json")


def test_an_odd_cell_costs_only_its_own_row():
    assert not fuzz(odd_cell, 50)["refused"]
