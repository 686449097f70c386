"""What every section of a study has in common."""

import os
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationInfo,
)

Item = TypeVar("Item")


class Section(BaseModel):
    """Settings with their defaults. The docstring under a field is its documentation."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    # Some systems raise an error when they are so much as asked whether such a file exists.
    if len(bytes(path)) > 1000 or any(len(part.encode()) > 255 for part in path.parts):
        raise ValueError("this is too long to be a path")
    folder = (info.context or {}).get("folder", Path())
    return Path(folder, os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on "~x.csv")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


StudyPath = Annotated[
    Path, AfterValidator(_beside_study), PlainSerializer(Path.as_posix, str, "json")
]
"""A path that the study file gives relative to itself. Manifests spell it alike on every system."""

OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
"""A list whose brackets may be left out when it has one item."""
