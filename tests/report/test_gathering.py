"""What the workflow hands to the report besides this study's own tables."""

import pandas as pd
import pytest

from sinepost.errors import InputError
from sinepost.study.account import Account
from sinepost.workflow.artifacts import write_artifact
from sinepost.workflow.job import Job
from sinepost.workflow.manifest import Manifest
from sinepost.workflow.reporting import report_sources

PERFORMANCE = pd.DataFrame({"cluster": ["A", "B"], "n": [100, 200], "events": [10, 20]})


def job_in(folder, other_performance):
    results, other = folder / "results/nested", folder / "results/protocol"
    read = {
        "table": {f"{folder}/visits.csv": "ab"},
        "rows": {f"{results}/cohort/rows.parquet": "c"},
    }
    manifest = Manifest(
        stage="cohort",
        module="",
        settings={},
        code="",
        libraries={"numpy": "2"},
        inputs=read,
        outputs={},
    )
    protocol = Account(title="", method="protocol", optimistic=True)
    files = {
        "tables": {results / "evaluate/performance.parquet": PERFORMANCE},
        "manifests": {results / "cohort/manifest.json": manifest.model_dump()},
        "beside": {
            other / "pool/pooled.parquet": pd.DataFrame({"measure": ["c"], "estimate": [0.9]}),
            other / "evaluate/performance.parquet": other_performance,
            other / "report/manifest.json": {"settings": {"account": protocol.model_dump()}},
        },
    }
    for contents in files.values():
        for path, content in contents.items():
            write_artifact(path, content)
    recipe = {"settings": {"account": {"title": "A study"}}, "libraries": {"matplotlib": "3"}}
    return Job(results, {name: list(paths) for name, paths in files.items()}, {}, recipe, 1)


def test_provenance_has_every_library_and_only_the_names_of_the_data_files(tmp_path):
    account = report_sources(job_in(tmp_path, PERFORMANCE)).account
    assert account.inputs == [("visits.csv", "ab")]
    assert set(account.versions) == {"sinepost", "Python", "numpy", "matplotlib"}


def test_another_study_is_shown_under_its_own_method(tmp_path):
    other = report_sources(job_in(tmp_path, PERFORMANCE)).tables["beside/pooled"]
    assert other.iloc[0].tolist() == ["c", 0.9, "protocol", True]


def test_a_study_of_other_patients_is_refused(tmp_path):
    with pytest.raises(InputError, match="not tested on the same patients"):
        report_sources(job_in(tmp_path, PERFORMANCE.assign(events=[10, 21])))
