"""Where a table is, and how to read it when the file cannot say."""

from typing import Literal

from pydantic import Field

from sinepost.study.section import OneOrMore, Section, StudyPath


class TableFormat(Section):
    """How to read a table. Most files need none of these; a message says when one does."""

    sheet: str | None = None
    """The Excel sheet. By default, the one that holds the study's columns."""
    date_order: Literal["day_first", "month_first", "year_first"] | None = None
    """How to read a date such as 01/07/2019. By default, as the rest of its column shows."""
    decimal_mark: Literal["point", "comma"] | None = None
    """How to read a number such as 1,234. By default, as the rest of the file shows."""
    missing: OneOrMore[str] = Field(default_factory=list)
    """More ways of writing "missing" in any column, besides a blank, NA, NULL and the like."""
    missing_in: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    """Ways of writing "missing" in one column only, such as `{pain_score: [99]}`."""
    not_missing: OneOrMore[str] = Field(default_factory=list)
    """Usual ways of writing "missing", such as NA, that are real categories or codes here."""
    utc_offsets: Literal["apply", "ignore"] = "apply"
    """Choose `ignore` for a system that writes Z after times that are really UK clock times."""
    quoted: bool = True
    """Choose `false` for a text file in which a quotation mark is an ordinary character."""


class TableFile(TableFormat):
    """A table on disk."""

    file: OneOrMore[StudyPath] = Field(min_length=1)
    """One file, or several that are read end to end as one table."""
