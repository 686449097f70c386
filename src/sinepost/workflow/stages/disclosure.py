import hashlib

import pandas as pd

from sinepost.release.assemble import assemble_release
from sinepost.release.control import STATUS
from sinepost.study.release import Release
from sinepost.workflow.job import Job
from sinepost.workflow.reporting import report_sources


def run(job: Job) -> str:
    settings = job.section("release", Release)
    # Nobody outside has the rows, so nobody outside can work out the pseudonyms' order.
    rows = pd.util.hash_pandas_object(job.read("rows", ["key", "outcome"]), index=False)
    secret = hashlib.sha256(rows.to_numpy().tobytes()).digest()
    files, pseudonyms = assemble_release(report_sources(job), settings, secret)
    job.write("release_folder", files)
    job.write("pseudonyms", pseudonyms)
    return f"{len(files):,} files in release/ under {settings.rules.name} rules, {STATUS.lower()}"
