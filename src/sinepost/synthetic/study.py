"""The study that reads the synthetic extracts."""

import os
from pathlib import Path
from typing import Any

from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.assessments import DRUGS, EVENT_ONLY
from sinepost.synthetic.chest_pain import LAST_DAY
from sinepost.synthetic.cohort import synthetic_cohort
from sinepost.synthetic.journeys import STUDY_END, STUDY_START
from sinepost.synthetic.sparse_fields import sparse_fields


def synthetic_study(settings: Synthetic, beside: Path) -> dict[str, Any]:
    """Return the settings of a study file in the folder `beside`, without a `synthetic` section."""
    tables = {name: _source(paths, beside) for name, paths in settings.tables().items()}
    if settings.chest_pain:
        return _chest_pain_study(tables)
    if settings.trauma:
        cohort = tables["registry"] | {"key": "patient", "cluster": "hospital"}
        triage = {"trauma": {}, "repeats": 100}
        return {"name": "trauma", "cohort": cohort, "model": "none", "triage": triage}
    ambulance: dict[str, Any] = tables["ambulance"] | {"items": []}
    if settings.ambulance_layout == "sections":
        ambulance["children"] = [tables["observations"], tables["drugs"]]
        ambulance["items"] = ["idadrugname"]
    codes = {name: tables[name] for name in ("investigations", "treatments") if name in tables}
    predictors = _predictors(settings)
    return {
        "name": "synthetic",
        "extracts": {"ambulance": ambulance, "emergency": tables["ed"] | codes},
        "eligibility": {"first_date": STUDY_START, "last_date": STUDY_END},
        "predictors": predictors,
        "missingness": {
            "blank_means_none": [name for name in EVENT_ONLY if name in predictors["categorical"]]
        },
    }


def _chest_pain_study(tables: dict[str, dict[str, Any]]) -> dict[str, Any]:
    admissions, deaths = (
        tables[name] | {"patient": "patient"} for name in ("admissions", "deaths")
    )
    records = [
        admissions | {"system": "ICD-10", "date": "admitted", "codes": "diag_*"},
        admissions | {"system": "OPCS-4", "date": "operated", "codes": "opertn_*"},
        deaths | {"system": "deaths", "date": "died"},
    ]
    columns = {"key": "episode", "patient": "patient", "cluster": "hospital", "time": "arrived"}
    follow_up = {"outcome": "infarction", "complete_through": LAST_DAY, "records": records}
    return {
        "name": "chest_pain",
        "cohort": tables["episodes"] | columns | {"follow_up": follow_up},
        "update": {
            "model": "tmacs",
            "extend": {"numeric": ["age"], "categorical": ["diabetes", "smoker", "aspirin"]},
        },
    }


def _source(paths: list[Path], beside: Path) -> dict[str, Any]:
    files = [Path(os.path.relpath(path, beside)).as_posix() for path in paths]
    return {"file": files if len(files) > 1 else files[0]}


def _predictors(settings: Synthetic) -> dict[str, list[str]]:
    sample = synthetic_cohort(1, variables=settings.variables)
    drugs = "idadrugname_*" if settings.ambulance_layout == "flat" else "idadrugname"

    def listed(well_filled: list[str], *, numeric: bool) -> list[str]:
        names = [drugs if name in DRUGS else _family(name) for name in well_filled]
        fields = sparse_fields(settings.variables)
        names += [field.listed_as for field in fields if field.numeric == numeric]
        return list(dict.fromkeys(names))

    return {
        "numeric": listed(sample.numeric, numeric=True),
        "categorical": listed(sample.categorical, numeric=False),
    }


def _family(name: str) -> str:
    return name.rstrip("0123456789") + "*" if name.startswith("extra_") else name
