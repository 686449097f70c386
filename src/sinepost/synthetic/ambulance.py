"""The ambulance extract, under Yorkshire Ambulance Service's column names."""

import numpy as np
import pandas as pd
import pyarrow as pa

from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.ambulance_faults import spell_times, with_faults
from sinepost.synthetic.assessments import AGE, DRUGS, PREVIOUS_CONTACT
from sinepost.synthetic.draws import Draws, labelled
from sinepost.synthetic.journeys import minutes
from sinepost.synthetic.observations import FLAG, NEXT
from sinepost.synthetic.population import Block
from sinepost.synthetic.sparse_fields import draw_sparse_fields

KEY = "unique_epr_id"

_LEFT_SCENE = 0.75
_ED_NAMES = {"ED": 85, "ED Resus": 8, "ED - Self Handover": 4, "ED Self-handover/minors": 3}
_OTHER_DEPARTMENTS = {"Maternity": 2, "Cardiac Unit": 3, "Stroke Unit": 3, "Ward": 2}


def ambulance_tables(block: Block, settings: Synthetic) -> dict[str, pa.Table]:
    """Return the tables of the chosen layout, with rows in no telling order."""
    size = len(block.journeys)
    draws = block.draws("ambulance", size)
    recorded = block.recorded.iloc[:, : settings.variables].drop(columns=[AGE, PREVIOUS_CONTACT])
    records = _incidents(draws, block.journeys).join(recorded)
    sparse = draw_sparse_fields(block.draws("sparse fields", size), settings.variables)
    if settings.ambulance_layout == "flat":
        frames, sparse_in = {"ambulance": records}, {"ambulance": sparse}
    else:
        frames = _sections(draws, block.journeys, records)
        observed = {name: sparse.pop(name) for name in list(sparse) if _is_observation(name)}
        sparse_in = {"ambulance": sparse, "observations": observed}
    tables = {}
    for name, frame in frames.items():
        frame = frame.take(draws.rng.permutation(len(frame)))
        frame = spell_times(frame, faults=settings.faults)
        if settings.faults:
            frame = with_faults(frame, block.draws(f"{name} faults", size))
        tables[name] = _with_sparse_fields(frame, sparse_in.get(name, {}))
    return tables


def _incidents(draws: Draws, journeys: pd.DataFrame) -> pd.DataFrame:
    age, conveyed = journeys["age"], journeys["conveyed"]
    unit = np.digitize(age, [0.25, 2])
    department = np.where(
        journeys["taken_to_ed"],
        draws.index(list(_ED_NAMES.values())),
        draws.index(list(_OTHER_DEPARTMENTS.values())) + len(_ED_NAMES),
    )
    return pd.DataFrame(
        {
            KEY: journeys["key"],
            "incident_number": journeys["incident_number"],
            "patient_id": journeys["person"].where(journeys["identified"]),
            "incdate": journeys["incident"].where(journeys["incident_timed"]),
            "incdcaleftscene": _on_the_way(journeys, _LEFT_SCENE),
            "pcrage": np.floor(age * np.take([52, 12, 1], unit)),
            "pcragetype": labelled(unit, ["W", "M", "Y"]),
            "poctransported": labelled(conveyed, FLAG),
            "pocdestination": journeys["hospital_name"].where(conveyed).astype("category"),
            "pocdepartment": labelled(
                department, [*_ED_NAMES, *_OTHER_DEPARTMENTS], where=conveyed
            ),
            "pochandovertime": _on_the_way(journeys, 1.2).where(conveyed),
        }
    )


def _on_the_way(journeys: pd.DataFrame, share: float) -> pd.Series:
    """Return the instant at this share of the time from the call to the hospital's door."""
    time = journeys["incident"] + minutes((journeys["minutes_to_arrival"] * share).astype("int64"))
    # In the first run of the hour that comes twice, no reader could tell the scene from the road.
    return time.mask(time.dt.floor("h") == "2019-10-27 00:00", pd.Timestamp("2019-10-27 01:00"))


def _plainly_travelling(journeys: pd.DataFrame) -> pd.Series:
    """If the crew left in the hour that comes twice, no reader could tell what came after it."""
    left = _on_the_way(journeys, _LEFT_SCENE)
    return journeys["conveyed"] & ~left.between("2019-10-27 00:00", "2019-10-27 01:59")


def _is_observation(name: str) -> bool:
    return name.startswith("obs") or name == "newsscore"


def _sections(
    draws: Draws, journeys: pd.DataFrame, records: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Split records into sections. Rows added from the journey must not become predictors."""
    observed = [name for name in records if _is_observation(name)]
    main = records.drop(columns=[*observed, *DRUGS]).assign(mobtype="MobilityToAmbulance")
    unloaded = main.assign(
        mobtype="MobilityAmbToDestination", mobitemused=main["mobitemused"].array[::-1]
    )
    return {
        "ambulance": pd.concat([main, unloaded[journeys["conveyed"]]]),
        "observations": _observations(draws, journeys, records[[KEY, *observed]]),
        "drugs": _drugs(draws, journeys, records),
    }


def _observations(draws: Draws, journeys: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    repeated = {name: name.removesuffix(NEXT) for name in observed if name.endswith(NEXT)}
    first = observed.drop(columns=list(repeated))
    second = observed[[KEY, *repeated]].rename(columns=repeated)
    third = second.assign(obspulsemanual=draws.between(50, 130))
    sets = [
        ("Primary", first, 0.3),
        ("Subsequent", second.dropna(subset=list(repeated.values()), how="all"), 0.6),
        ("Subsequent", third[_plainly_travelling(journeys) & draws.chance(0.3)], 0.9),
    ]
    return pd.concat(
        rows.assign(
            obsobservationtype=kind,
            obstimecompleteduser=_on_the_way(journeys, share).loc[rows.index],
        )
        for kind, rows, share in sets
    )


def _drugs(draws: Draws, journeys: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    doses = []
    for column, drug in DRUGS.items():
        given = records[column] == "True"
        for who, share in (
            (given, 0.4),
            (given & draws.chance(0.1), 0.7),
            (_plainly_travelling(journeys) & draws.chance(0.01), 0.9),
        ):
            time = _on_the_way(journeys[who], share)
            doses.append(records.loc[who, [KEY]].assign(idadrugname=drug, idastarttime=time))
    return pd.concat(doses).astype({"idadrugname": "category"})


def _with_sparse_fields(frame: pd.DataFrame, sparse: dict[str, pa.Array]) -> pa.Table:
    """Widen a table whose index gives each row's record. Later observations stay blank."""
    later = frame["obsobservationtype"] != "Primary" if "obsobservationtype" in frame else None
    records = pa.array(frame.index.to_series(), mask=later)
    return pa.table(
        {name: pa.array(column) for name, column in frame.items()}
        | {name: values.take(records) for name, values in sparse.items()}
    )
