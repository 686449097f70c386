"""From ambulance and emergency department records to a model validated hospital by hospital."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sinepost.errors import InputError as InputError

if TYPE_CHECKING:
    from sinepost.api.check import check as check
    from sinepost.api.compare import compare as compare
    from sinepost.api.evaluate import evaluate as evaluate
    from sinepost.api.init import init as init
    from sinepost.api.outcome import outcome as outcome
    from sinepost.api.points import points as points
    from sinepost.api.predict import load_model as load_model
    from sinepost.api.predict import predict as predict
    from sinepost.api.report import rebuild_report as rebuild_report
    from sinepost.api.run import run as run
    from sinepost.api.sample_size import sample_size as sample_size
    from sinepost.api.synth import synth as synth
    from sinepost.api.triage import triage as triage
    from sinepost.api.update import update as update
    from sinepost.api.validate import validate as validate

# Imported on first use, so that the command line starts without the numerical libraries.
_MODULE_OF = {
    "check": "check",
    "compare": "compare",
    "evaluate": "evaluate",
    "init": "init",
    "load_model": "predict",
    "outcome": "outcome",
    "points": "points",
    "predict": "predict",
    "rebuild_report": "report",
    "run": "run",
    "sample_size": "sample_size",
    "synth": "synth",
    "triage": "triage",
    "update": "update",
    "validate": "validate",
}

__all__ = ["InputError", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'sinepost' has no attribute {name!r}")
    return getattr(import_module(f"sinepost.api.{_MODULE_OF[name]}"), name)
