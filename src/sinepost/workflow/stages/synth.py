from contextlib import ExitStack

from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.chest_pain import chest_pain
from sinepost.synthetic.extracts import extract_pieces
from sinepost.synthetic.trauma import trauma_registry
from sinepost.workflow.artifacts import write_artifact
from sinepost.workflow.files import replacing
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    settings = job.section("synthetic", Synthetic)
    # A stage that is being recomputed writes beside its results, not over them.
    write_extracts(settings.model_copy(update={"folder": job.outputs["extracts"][0].parent}))
    if settings.chest_pain:
        return f"{settings.chest_pain.episodes:,} invented chest-pain episodes"
    if settings.trauma:
        return f"{settings.trauma.patients:,} invented trauma patients"
    return f"{settings.records:,} invented ambulance records, {settings.hospitals:,} hospitals"


def write_extracts(settings: Synthetic) -> None:
    if settings.chest_pain:
        tables = chest_pain(settings.chest_pain, settings.seed)
        for path, table in zip(settings.files(), tables, strict=True):
            write_artifact(path, table)
        return
    if settings.trauma:
        write_artifact(settings.files()[0], trauma_registry(settings.trauma, settings.seed))
        return
    with ExitStack() as stack:
        partials = {path: stack.enter_context(replacing(path)) for path in settings.files()}
        for path, piece in extract_pieces(settings):
            with partials[path].open("ab") as file:
                file.write(piece)
