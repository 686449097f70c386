import shutil
from pathlib import Path

from sinepost.workflow.files import replacing
from sinepost.workflow.job import Job
from sinepost.workflow.kept import kept_files, run_id
from sinepost.workflow.manifest import Manifest


def run(job: Job) -> str:
    manifests = job.inputs["manifests"]
    kept = job.results / "runs" / run_id(manifests)
    if not kept.exists():
        with replacing(kept) as partial:
            for path in manifests:
                manifest = Manifest.model_validate_json(path.read_bytes())
                for name in [Path(manifest.stage, path.name), *kept_files(manifest)]:
                    (partial / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path.parents[1] / name, partial / name)
    job.write("latest", {"id": kept.name})
    return f"a copy is kept in runs/{kept.name}"
