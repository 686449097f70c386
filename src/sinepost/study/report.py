"""What the report shows."""

from pathlib import Path

from pydantic import Field

from sinepost.study.section import Section, StudyPath


class Report(Section):
    """The report's words. Changing them redraws it, and refits nothing."""

    outcome: str | None = Field(default=None, min_length=1, max_length=80)
    """Words to follow "patients with", such as `death within 30 days` or `an admission`. For
    extracts the default is `an avoidable attendance`."""
    events: str | None = Field(default=None, min_length=1, max_length=80)
    """Words to follow "patients" in place of "with" and the outcome, such as `who died`."""
    non_events: str | None = Field(default=None, min_length=1, max_length=80)
    """The same for the other patients, such as `who survived`."""
    cluster: str = Field(default="hospital", min_length=1, max_length=20)
    """What is held out, if not a hospital: `region` or `trust`, say."""
    beside: StudyPath | None = None
    """The results folder of a finished study of the same cohort, such as `results/protocol`. Its
    pooled results are shown beside these: `protocol` beside `nested` shows the optimism."""

    def files(self) -> list[Path]:
        names = ["pool/pooled.parquet", "evaluate/performance.parquet", "report/manifest.json"]
        return [self.beside / name for name in names] if self.beside else []
