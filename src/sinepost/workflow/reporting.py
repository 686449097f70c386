"""What the report and the release are made from, gathered from a run's files."""

import sysconfig
from importlib import metadata
from pathlib import Path

import pandas as pd

from sinepost.errors import InputError
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.workflow.artifacts import read_artifact
from sinepost.workflow.job import Job
from sinepost.workflow.manifest import Manifest, by_path


def report_sources(job: Job) -> Sources:
    """For a rule with the inputs `REPORT_INPUTS`."""
    tables = {
        f"{path.parent.name}/{path.stem}": read_artifact(path) for path in job.inputs["tables"]
    }
    if job.inputs.get("beside"):
        tables["beside/pooled"] = _other_study(job.inputs["beside"], tables)
    manifests = [Manifest.model_validate(read_artifact(path)) for path in job.inputs["manifests"]]
    versions = {"sinepost": metadata.version("sinepost"), "Python": sysconfig.get_python_version()}
    for libraries in [*(manifest.libraries for manifest in manifests), job.recipe["libraries"]]:
        versions |= libraries
    results = job.inputs["manifests"][0].parents[1]  # a recomputed job has a folder of its own
    inputs = {
        (path.name, checksum)
        for manifest in manifests
        for path, checksum in by_path(manifest.inputs).items()
        if not path.is_relative_to(results)
    }
    provenance = {"versions": versions, "inputs": sorted(inputs)}
    return Sources(tables, Account.model_validate(job.settings["account"] | provenance))


def _other_study(files: list[Path], tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return its pooled table, with its `study_method` and whether that is `optimistic`."""
    pooled, performance, manifest = map(read_artifact, files)
    own, sizes = tables.get("evaluate/performance"), ["cluster", "n", "events"]
    if own is None or not own[sizes].equals(performance[sizes]):
        raise InputError(
            f"report.beside: the study in {files[0].parents[1]} was not tested on the same "
            "patients as this one. Run both with the same cohort and the same folds.hold_out."
        )
    account = Account.model_validate(manifest["settings"]["account"])
    return pooled.assign(study_method=account.method, optimistic=account.optimistic)
