"""What a model file keeps of the study that made it, so that new patients are read the same way."""

from collections.abc import Sequence
from pathlib import Path

from sinepost.features.inputs import Input, PopulationCriterion
from sinepost.models.model_file import ModelFile
from sinepost.readers.labels import folded
from sinepost.records.ambulance_tables import FOR_LINKAGE
from sinepost.records.candidates import AGE, NEXT, PREVIOUS_CONTACT, fitting
from sinepost.records.roles import ambulance_names
from sinepost.records.vital_signs import well_known
from sinepost.study.cohort import ReadyCohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import AmbulanceExtract
from sinepost.study.files import TableFormat


def with_cohort(model: ModelFile, cohort: ReadyCohort) -> ModelFile:
    inputs = [_with_codes(entry, [cohort]) for entry in model.inputs]
    population = [
        PopulationCriterion(**dict(criterion), missing_codes=_codes(criterion.column, [cohort]))
        for criterion in cohort.include
        # A new patient's outcome is not known yet.
        if folded(criterion.column) != folded(cohort.outcome or "")
    ]
    return model.replace(inputs=inputs, population=population)


def with_extract(model: ModelFile, extract: AmbulanceExtract, eligible: Eligibility) -> ModelFile:
    """Keep the settings that bear on the model's inputs, and no path or hospital's name."""
    names = [folded(entry.name) for entry in model.inputs]
    sources = {name.partition("=")[0].removesuffix(NEXT) for name in names}.union(names)
    ages = fitting([AGE, *ambulance_names(extract)["age"]], names)
    adults = PopulationCriterion(column=min(ages, default=AGE), min=eligible.min_age_years)
    inputs = []
    for name, entry in zip(names, model.inputs, strict=True):
        # What preparation works out is not a cell, so its 0 or 99 is never a code.
        if not ("=" in name or name in (AGE, PREVIOUS_CONTACT)):
            entry = _with_codes(entry, [extract, *extract.children])
        own = [entry.name, entry.name.removesuffix(NEXT)]
        given = [limits for column, limits in extract.ranges.items() if fitting([column], own)]
        default = well_known(entry.name)
        declared = entry.possible not in (None, default and default.possible)
        changes = {"possible": given[-1]} if given and not (declared or entry.has_levels) else {}
        inputs.append(entry.model_copy(update=changes))
    anonymous = {"file": [Path()], "sheet": None}
    settings = anonymous | {
        "children": [child.model_copy(update=anonymous) for child in extract.children],
        "columns": {r: c for r, c in extract.columns.items() if r not in FOR_LINKAGE},
        "ranges": {name: r for name, r in extract.ranges.items() if fitting([name], sources)},
        "timed_by": {name: t for name, t in extract.timed_by.items() if fitting([name], sources)},
        "after_decision": [],
        "hospitals": {},
    }
    return model.replace(
        inputs=inputs,
        population=[adults] if eligible.min_age_years else [],
        extract=extract.model_copy(update=settings),
    )


def _with_codes(entry: Input, tables: Sequence[TableFormat]) -> Input:
    return entry.model_copy(update={"missing_codes": _codes(entry.name, tables)})


def _codes(name: str, tables: Sequence[TableFormat]) -> tuple[str, ...]:
    """A code for any column of only some tables may be a real value in this one."""
    name = folded(name)
    codes = [code for code in tables[0].missing if all(code in table.missing for table in tables)]
    for table in tables:
        for column, own in table.missing_in.items():
            codes += own if folded(column) in (name, name.removesuffix(NEXT)) else []
    return tuple(dict.fromkeys(codes))
