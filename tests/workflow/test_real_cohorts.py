"""Real patients, on default settings."""

import runpy
import shutil

import pytest
import yaml
from cohorts import pooled
from studies import CHECKOUT

import sinepost


def run_example(name, folder, data=None):
    study = yaml.safe_load((CHECKOUT / "examples" / name).read_text())
    if data:
        study["cohort"]["file"] = str(data)
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return sinepost.run(folder / "study.yaml", cores=2)


def test_azpro_matches_a_regressions_c(tmp_path):
    runpy.run_path(shutil.copy(CHECKOUT / "examples" / "azpro" / "prepare.py", tmp_path))

    result = run_example("azpro/study.yaml", tmp_path)

    assert result.performance[["n", "events"]].sum().tolist() == [3589, 1090]
    assert len(result.performance) == 17
    assert pooled(result)["estimate"] == pytest.approx(0.84, abs=0.02)


def test_gusto_does_as_well_as_rs_regression(shared, tmp_path):
    result = run_example("gusto.yaml", tmp_path, shared / "cohorts/gusto/gusto.csv.gz")

    assert result.performance[["n", "events"]].sum().tolist() == [40_830, 2851]
    assert pooled(result)["clusters"] == 16
    assert pooled(result)["estimate"] == pytest.approx(0.8206, abs=0.01)  # metafor's, for p_full
    assert pooled(result, "slope")["estimate"] == pytest.approx(1, abs=0.1)


def test_nhamcs_keeps_every_hospital_though_many_have_no_event(shared, tmp_path):
    data = shared / "cohorts/nhamcs_2010/ed2010_tidy.csv.gz"

    result = run_example("nhamcs_non_urgent.yaml", tmp_path, data)

    table = result.performance
    assert table["events"].sum() == 2221
    assert table["n"].sum() + result.flow["removed"].sum() == 34_936
    assert len(table) > 300
    assert (table["events"] == 0).sum() > 10
    assert table.loc[table["events"] == 0, "note"].str.contains("not estimable").all()
    assert 0.73 < pooled(result)["estimate"] < 0.8
    assert pooled(result, "oe")["estimate"] == pytest.approx(1, abs=0.1)
