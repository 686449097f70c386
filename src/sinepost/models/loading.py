"""Reading a model file. It is data, and is checked in full before anything uses it."""

from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from sinepost.errors import InputError
from sinepost.models.model_file import FORMAT, VERSION, ModelFile
from sinepost.study.external import PUBLISHED

MAX_BYTES = 50_000_000
_FOLDER = Path(__file__).parent / "published"


def model_path(source: str | Path) -> Path:
    """A published model's name outranks a file's, which can be written as ./tmacs."""
    if isinstance(source, str) and source.casefold() in PUBLISHED:
        return _FOLDER / f"{source.casefold()}.json"
    return Path(source)


def load_model(source: str | Path) -> ModelFile:
    """Load a model file, or the published model `tmacs` or `start`."""
    try:
        with model_path(source).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot open the model {source}: {error.strerror}. Give the path of a model.json, "
            f"or one of {', '.join(PUBLISHED)}."
        ) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{source} is over {MAX_BYTES // 10**6} MB, the limit for a model file.")
    try:
        fields = from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(
            f"{source} is not a model file, or is cut off or damaged: it is not JSON ({error}). "
            "Give the model.json that a study wrote."
        ) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{source} is not a model file. Give the model.json that a study wrote.")
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(
            f"{source} is a model file of version {version}, and this sinepost reads version "
            f"{VERSION}. Install a newer sinepost."
        )
    try:
        return ModelFile.model_validate({"version": None} | fields)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        where = ".".join(map(str, first["loc"]))[:200] or "the top level"
        raise InputError(
            f"{source} is damaged at {where}: {first['msg'].removeprefix('Value error, ')[:200]}. "
            "Get a fresh copy."
        ) from None
