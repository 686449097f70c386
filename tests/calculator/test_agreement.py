"""In real Chromium, the calculator gives what `predict` gives."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from browser import PHONE
from calculators import DRUGS, MODELS, Crew, as_written, patients_for

import sinepost
from sinepost.calculator.page import render_calculator
from sinepost.features.encoding import encode
from sinepost.features.inputs import Input
from sinepost.models.conversion import trees_of
from sinepost.models.model_file import ModelFile

FILL_IN = Path(__file__).with_name("fill_in.js").read_text(encoding="utf-8")


def as_records(patients):
    """Not `to_json`, which rounds."""
    return patients.astype(object).where(patients.notna(), None).to_dict("records")


@pytest.mark.parametrize("kind", MODELS)
def test_thousands_of_patients_get_the_same_risks_refusals_and_contributors(open_page, kind):
    model = MODELS[kind]()
    patients = as_written(patients_for(model, 2500), model)
    expected = sinepost.predict(model, patients, contributors=3)

    page = open_page(render_calculator(model))
    found = pd.DataFrame(map(json.loads, page.evaluate(FILL_IN, json.dumps(as_records(patients)))))

    assert 1500 < expected["risk"].count() < 2450
    np.testing.assert_allclose(found["risk"], expected["risk"], rtol=0, atol=1e-6)
    if "points" in expected:
        np.testing.assert_allclose(found["points"], expected["points"], rtol=0, atol=1e-9)
    for rank in range(3):
        shares = found["shares"].str[rank].astype(object)
        names, sizes = (expected[f"{x}_{rank + 1}"] for x in ("contributor", "contribution"))
        assert shares.str[0].fillna("").tolist() == names.fillna("").tolist()
        np.testing.assert_allclose(shares.str[1].astype(float), sizes, rtol=0, atol=1e-6)


def test_a_value_on_a_split_takes_the_branch_that_xgboost_takes(open_page):
    temperature = Input(name="temperature", kind="number")
    design = encode(pd.DataFrame({"temperature": [36.5, 37.2] * 40}), [temperature])
    training = xgboost.DMatrix(design, [0, 1] * 40)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, training, 1)
    model = ModelFile(inputs=[temperature], score=trees_of(booster, [temperature], [0]))
    assert model.score.trees[0].threshold[0] > 37.2  # as a double, so 37.2 would go left
    crew = Crew(open_page(render_calculator(model)))

    crew.types("Temperature", "37.2")
    assert "is 63%" in crew.result
    crew.types("Temperature", "37.19")
    assert "is 37%" in crew.result


def press_keys_for(patient, page):
    """Only Tab, Space, Enter, the arrows and typing, in the order of the form."""
    press, write = page.keyboard.press, page.keyboard.type

    def tab_to(label):
        for _ in range(8):
            if page.evaluate("document.activeElement.labels?.[0]?.innerText.trim()") == label:
                return
            is_radio = page.evaluate("document.activeElement.type === 'radio'")
            press("ArrowDown" if is_radio else "Tab")
        raise AssertionError(f"The keyboard cannot reach {label}")

    def tick(*labels):
        for label in labels:
            tab_to(label)
            press("Space")

    for name, cell in patient.items():
        if name in DRUGS:
            continue
        if cell is None:
            tick("Not measured" if name in ("pulse", "temperature", "pain") else "Not known")
        elif name == "fall":
            tick("Yes" if cell else "No")
        elif name in ("sex", "aid", "history") or cell == "unheard of":
            tick(*map(str.capitalize, cell.replace("unheard of", "something else").split("; ")))
        else:
            write(str(cell))
        press("Enter")
    tick(*[drug.title() for drug in DRUGS if patient[drug]] or ["None of these"])
    press("Enter")


@pytest.mark.parametrize("kind", ["updated trees", "points"])
def test_patients_entered_by_keyboard_alone_on_a_phone_are_shown_their_risks(open_page, kind):
    model = MODELS[kind]()
    patients = as_written(patients_for(model, 12, seed=3, faults=0), model)
    scored = sinepost.predict(model, patients).dropna(subset="risk").head(3)
    page = open_page(render_calculator(model), PHONE)
    page.keyboard.press("Tab")  # to Clear all

    for patient, risk in zip(as_records(scored[patients.columns]), scored["risk"], strict=True):
        page.keyboard.press("Enter")
        press_keys_for(patient, page)

        assert page.evaluate("document.activeElement.id") == "result"
        assert page.evaluate("judge(fields.map(answerIn), model).risk") == pytest.approx(
            risk, abs=1e-6
        )
        assert float(page.inner_text(".risk").removesuffix("%")) == pytest.approx(
            100 * risk, abs=0.5
        )
        page.keyboard.press("Tab")  # to Clear all for the next patient
    assert len(scored) == 3
