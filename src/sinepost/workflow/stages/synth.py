from contextlib import ExitStack

from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.extracts import extract_pieces
from sinepost.workflow.files import replacing
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    settings = job.section("synthetic", Synthetic)
    # A stage that is being recomputed writes beside its results, not over them.
    write_extracts(settings.model_copy(update={"folder": job.outputs["extracts"][0].parent}))
    return f"{settings.records:,} invented ambulance records, {settings.hospitals:,} hospitals"


def write_extracts(settings: Synthetic) -> None:
    with ExitStack() as stack:
        partials = {path: stack.enter_context(replacing(path)) for path in settings.files()}
        for path, piece in extract_pieces(settings):
            with partials[path].open("ab") as file:
                file.write(piece)
