import re
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import OutFile, nested_settings, settings_option, spare_inputs
from sinepost.errors import InputError

_NAMES_A_SETTING = re.compile(r"`|\b(extracts|set outcome)\.")


def outcome(
    files: Annotated[
        list[Path],
        typer.Argument(help="The extract, in one file or several."),
    ],
    out: OutFile,
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="sinepost, nhs_digital or study.")
    ] = "sinepost",
    changes: Annotated[
        list[str] | None,
        settings_option(
            "Any setting of a study's outcome or extracts.emergency section, such as "
            "arrivals=any or columns.status=DISPOSAL. Commas make a list."
        ),
    ] = None,
) -> None:
    """Code an emergency department extract's non-urgent rows.

    Each row gains non_urgent (1, 0 or blank) and its reason.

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
