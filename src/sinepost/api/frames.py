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
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import ReadyCohort
from sinepost.study.loading import check_settings
from sinepost.study.method import ANALYSES, Method
from sinepost.study.predictors import Predictors
from sinepost.study.study import Study
from sinepost.validation.encoded import EncodedCohort, encode_cohort

_SECTIONS = {*Method.model_fields, "variables", "model", "points"} - {"predictors"}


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
            elif name in _SECTIONS or name not in Study.model_fields:
                settings[name] = value
            else:
                instead = f"sinepost.{name}" if name in ANALYSES else "a study file"
                raise InputError(f"{caller}: {name} has no effect here. Use {instead}.")
        settings["cohort"]["file"] = "frame"
        self.study = check_settings(Study, {"name": "frame"} | settings, source=caller)
        assert self.study.cohort
        self.source = self.study.cohort
        self.table = table_of_frame(frame, "the cohort", self.source)
        possible = self.study.possible_ranges()
        self.cohort = ready_cohort(self.table, self.source, self.study.predictors, possible)
        self.index = frame.index[self.cohort.origin]
        """The frame's labels for the cohort's rows."""

    @cached_property
    def variables(self) -> list[Variable]:
        return screen_predictors(self.cohort.predictors, self.study.missingness)[0]

    @cached_property
    def encoded(self) -> EncodedCohort:
        cohort, study = self.cohort, self.study
        return encode_cohort(
            cohort.rows, cohort.predictors, self.variables, study.seed, study.folds
        )
