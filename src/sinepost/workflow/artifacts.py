"""The formats of results, chosen by a file's suffix. None can run code when it is read."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sinepost.readers.writing import write_csv
from sinepost.workflow.files import replacing


def write_artifact(path: Path, content: Any) -> None:
    with replacing(path) as partial:
        match path.suffix:
            case _ if isinstance(content, bytes):
                partial.write_bytes(content)
            case ".csv":
                write_csv(content, partial)
            case ".parquet":
                content.to_parquet(partial, index=False)
            case ".arrow":
                content.reset_index(drop=True).to_feather(partial, chunksize=max(len(content), 1))
            case ".json":
                partial.write_bytes(json.dumps(content, allow_nan=False).encode() + b"\n")
            case _:
                partial.write_bytes(content.encode())


def write_folder(folder: Path, files: Mapping[str, Any]) -> None:
    """Replace a whole folder, so that no file of an earlier run stays in it."""
    with replacing(folder) as partial:
        for name, content in files.items():
            write_artifact(partial / name, content)
        shutil.rmtree(folder, ignore_errors=True)


def read_artifact(path: Path, columns: list[str] | None = None) -> Any:
    """CSV is for people, and keeps neither types nor every name, so no stage reads it."""
    if path.suffix == ".parquet":
        return pd.read_parquet(path, columns=columns)
    if path.suffix == ".arrow":
        return pd.read_feather(path, columns=columns)
    return json.loads(path.read_bytes())
