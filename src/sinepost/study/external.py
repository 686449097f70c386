"""A model that was developed elsewhere."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from sinepost.study.section import Section, StudyPath

PUBLISHED = ("tmacs", "start")


def _in_any_case(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) and value.casefold() in PUBLISHED else value


ModelSource = Annotated[
    Literal["tmacs", "start"] | StudyPath,
    Field(union_mode="left_to_right"),
    BeforeValidator(_in_any_case),
]
"""A published model's name, or a model file's path."""


class External(Section):
    """`external: FILE` is short for `{model: FILE}`."""

    model: ModelSource
    """The model that was developed elsewhere."""
    columns: dict[str, str] = Field(default_factory=dict)
    """This cohort's column for each input that it names differently, as `input: column`."""
    any_population: bool = False
    """Also score patients who are outside the population that the model was made for."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str | Path) else given

    def files(self) -> list[Path]:
        return [self.model] if isinstance(self.model, Path) else []
