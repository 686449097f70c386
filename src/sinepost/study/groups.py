"""The groups of patients in which performance is shown."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from sinepost.study.section import OneOrMore, Section


class Group(Section):
    """A column that sorts patients into groups. It need not be a predictor."""

    column: str
    """Its name in the cohort or the ambulance extract."""
    name: str | None = None
    """What the report calls it. `age`, `sex`, `ethnicity` or `deprivation` replaces that one."""
    edges: OneOrMore[float] | None = Field(default=None, min_length=1, max_length=50)
    """Where each band of a number begins. By default, numbers with many values go in fifths."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @field_validator("edges")
    @classmethod
    def _in_order(cls, edges: list[float] | None) -> list[float] | None:
        return edges and sorted(set(edges))

    @property
    def title(self) -> str:
        return self.name or self.column


class Groups(Section):
    """The groups of patients in which performance is shown. A blank is the group "unknown"."""

    usual: bool = True
    """Look for age, sex, ethnicity and deprivation under their usual names."""
    columns: OneOrMore[Group] = Field(default_factory=list, max_length=30)
    """Further columns, each by its name or as `{column: pulse, edges: [60, 100]}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_list(cls, given: Any) -> Any:
        return {"columns": given} if isinstance(given, list | str) else given

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        for names in ([g.column for g in self.columns], [g.title for g in self.columns]):
            if len({name.casefold() for name in names}) < len(names):
                raise ValueError("give each group a column and a name of its own")
        if any(group.title == "key" for group in self.columns):
            raise ValueError("'key' names each row, so give that group another name")
        return self
