"""Copy a finished run's answer to where no later run can touch it."""

import hashlib
import json
import shutil
from pathlib import Path

from sinepost.workflow.files import replacing
from sinepost.workflow.job import Job

KEPT_SUFFIXES = {".csv", ".html"}


def run(job: Job) -> str:
    manifests = job.inputs["manifests"]
    run_id = hashlib.sha256(b"".join(path.read_bytes() for path in manifests)).hexdigest()[:12]
    kept = job.results / "runs" / run_id
    outputs = [
        Path(name) for path in manifests for name in json.loads(path.read_bytes())["outputs"]
    ]
    tables = [p for p in outputs if p.suffix in KEPT_SUFFIXES and p.is_relative_to(job.results)]
    if not kept.exists():
        with replacing(kept) as partial:
            for path in [*manifests, *tables, *job.inputs["model"]]:
                copy = partial / path.relative_to(job.results)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
    job.write("latest", {"id": run_id})
    return f"kept in {kept.as_posix()}"
