"""A data frame as a study's cohort, for the functions that work in memory."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import BaseModel

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.cohort import Cohort
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import ReadyCohort
from sinepost.study.loading import check_settings
from sinepost.study.method import ANALYSES, Method
from sinepost.study.predictors import Predictors
from sinepost.study.study import Study
from sinepost.validation.encoded import EncodedCohort, encode_cohort

_SECTIONS = {*Method.model_fields, "variables"} - {"predictors"}
_OF_MAIN_MODEL = {"model", "points"}


class FrameStudy:
    """The study that a function's keywords describe, and its cohort."""

    def __init__(
        self,
        frame: pd.DataFrame,
        caller: str,
        keywords: Mapping[str, Any],
        analysis: type[BaseModel] | None = None,
    ) -> None:
        """`analysis` is the section named `caller`, which has first claim on a keyword."""
        takers: dict[str, type[BaseModel]] = {"cohort": ReadyCohort, "predictors": Predictors}
        sections = {caller: analysis, **takers} if analysis else takers
        settings: dict[str, Any] = {section: {} for section in sections}
        for name, value in keywords.items():
            claims = [section for section, model in sections.items() if name in model.model_fields]
            if claims or (analysis and name not in _SECTIONS):
                settings[[*claims, caller][0]][name] = value
            elif name in _SECTIONS | _OF_MAIN_MODEL or name not in Study.model_fields:
                settings[name] = value
            else:
                instead = f"sinepost.{name}" if name in ANALYSES else "a study file"
                raise InputError(f"{caller}: {name} has no effect here. Use {instead}.")
        settings["cohort"]["file"] = "frame"
        self.study = check_settings(Study, {"name": "frame"} | settings, source=caller)
        assert self.study.cohort
        self.source = self.study.cohort
        self.table = table_of_frame(frame, "the cohort", self.source)
        self._labels = frame.index

    @cached_property
    def cohort(self) -> Cohort:
        study = self.study
        return ready_cohort(self.table, self.source, study.predictors, study.possible_ranges())

    @cached_property
    def index(self) -> pd.Index:
        """The frame's labels for the cohort's rows."""
        return self._labels[self.cohort.origin]

    @cached_property
    def variables(self) -> list[Variable]:
        return screen_predictors(self.cohort.predictors, self.study.missingness)[0]

    @cached_property
    def encoded(self) -> EncodedCohort:
        cohort, study = self.cohort, self.study
        return encode_cohort(
            cohort.rows, cohort.predictors, self.variables, study.seed, study.folds
        )
