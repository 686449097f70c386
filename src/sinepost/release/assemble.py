"""Everything in `release/`: the controlled tables, figures drawn from them, and the manifest."""

from typing import NamedTuple

import pandas as pd

from sinepost.release.control import RULES, control
from sinepost.release.folder import Folder, csv_bytes
from sinepost.report.page import compose, figure_files
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.study.release import Release


class Assembled(NamedTuple):
    files: dict[str, bytes]
    pseudonyms: pd.DataFrame


def assemble_release(private: Sources, settings: Release, secret: bytes) -> Assembled:
    found = control(private.tables, private.account.model_dump(mode="json"), settings, secret)
    folder = Folder(settings.rules, found.withheld)
    for name, table in found.tables.items():
        folder.add_table(name, RULES[name].description, table)
    # The figures see only what is read back from the files, as they would outside.
    released = Sources(folder.tables(), Account.model_validate(found.account))
    drawn = figure_files(compose(released))
    captions = drawn["captions.csv"]
    assert isinstance(captions, pd.DataFrame)
    about = {"captions.csv": "Each figure's number, title and legend."}
    for file, title in zip(captions["file"], captions["title"], strict=True):
        about[f"{file}.svg"] = f"{title}. Drawn from the released tables."
        about[f"{file}.csv"] = f"The numbers in {file}.svg, taken from the released tables."
    for file, content in drawn.items():
        as_bytes = content if isinstance(content, bytes) else csv_bytes(content)
        folder.add(f"figures/{file}", about[file], as_bytes)
    return Assembled(folder.finish(found.account), found.pseudonyms)
