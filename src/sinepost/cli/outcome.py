import re
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import nested_settings, spare_inputs
from sinepost.errors import InputError

_NAMES_A_SETTING = re.compile(r"`|\b(extracts|set outcome)\.")


def outcome(
    files: Annotated[
        list[Path], typer.Argument(help="An emergency department extract, in one file or several.")
    ],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    preset: Annotated[str, typer.Option(help="sinepost, nhs_digital or study.")] = "sinepost",
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any setting of a study's outcome or extracts.emergency section, such as "
            "arrivals=any or columns.status=DISPOSAL. Commas make a list. May be repeated.",
        ),
    ] = None,
) -> None:
    """Add non_urgent (1, 0 or blank) and its reason to each row of an extract.

    Example: sinepost outcome ecds.txt --out coded.csv --set blanks=unknown
    """
    from sinepost.api.outcome import code_table, with_outcomes
    from sinepost.records.emergency_table import open_emergency
    from sinepost.study.extracts import EmergencyExtract
    from sinepost.study.loading import check_settings
    from sinepost.study.outcome import Outcome
    from sinepost.workflow.artifacts import write_artifact

    given = {"preset": preset} | nested_settings(changes or [])
    if "file" in given:
        raise InputError("--set file: name the extract's files straight after `sinepost outcome`.")
    reading = {name: given.pop(name) for name in EmergencyExtract.model_fields if name in given}
    settings = check_settings(Outcome, given, source="Options")
    extract = check_settings(EmergencyExtract, {"file": files} | reading, source="Options")
    if out.suffix != ".csv":
        raise InputError(f"The output is CSV, so give it a name that ends in .csv, not {out.name}.")
    spare_inputs([out], extract.files() + settings.files())

    try:
        table = open_emergency(extract)
        outcomes = code_table(table, extract, settings)
    except InputError as error:
        if not _NAMES_A_SETTING.search(str(error)):
            raise
        raise InputError(*error.problems, "Give each setting as --set NAME=VALUE.") from None
    write_artifact(out, with_outcomes(table.read_all_text(), outcomes))
    print(outcomes.summary(outcomes.rows["outcome"]))
    unknown = outcomes.rows["reason"][outcomes.rows["outcome"].isna()]
    for reason, count in unknown.value_counts().items():
        print(f"  unknown, {reason}: {count:,}")
    print(f"Wrote {out}")
