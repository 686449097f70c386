"""What the crew records before deciding whether to convey: the 60 well-filled variables."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from sinepost.synthetic.draws import Draws, labelled, long_tailed
from sinepost.synthetic.observations import FLAG, Values, draw_observations
from sinepost.synthetic.presentations import IMPRESSIONS, PRESENTATIONS

AGE, PREVIOUS_CONTACT = "age_years", "previous_contact_24h"
"""Derived by the pipeline, and so not columns of the extract."""
DRUGS = {
    "idadrugname_" + drug.lower().replace(" ", "_"): drug
    for drug in (
        "Oxygen", "Paracetamol", "Morphine Sulphate", "Entonox", "Aspirin", "Salbutamol",
        "Ondansetron",
    )
}  # fmt: skip
EVENT_ONLY = ("obelead", "obeabnormalitytype", "icntype", "iextype", "ipatype")
"""Fields that are filled in only when something was done, so that a blank means none."""

_ETHNICITIES = {"White British": 84.0} | dict.fromkeys(
    (
        "White Irish", "Other White", "Indian", "Pakistani", "Bangladeshi", "Other Asian",
        "Caribbean", "African", "Other Black", "Chinese", "Mixed", "Other", "Not Stated",
    ),
    1.2,
)  # fmt: skip
_GRADES = ("Paramedic", "Technician", "Specialist Paramedic", "Care Assistant", "Student", "Nurse")
_PLACES = {"Domestic Address": 78, "Public Place": 13, "GP Surgery": 4, "Work": 3, "Other": 2}
# Chosen so that the 60 variables become about 637 columns, as in the SINEPOST protocol.
_EXTRA_LEVELS = (8, 15, 25, 36, 50, 68, 90)


def draw_assessments(draws: Draws, journeys: pd.DataFrame) -> pd.DataFrame:
    """Return the variables, row for row with `journeys`. The first 40 hold all the signal."""
    age = journeys["age"].to_numpy()
    presentation = _presentations(draws, age)
    illness = journeys["illness"].to_numpy() + presentation["illness"].to_numpy()
    observations = draw_observations(draws, age, illness, presentation["pain"].to_numpy())
    patient = (journeys["patient"] - journeys["record"].iloc[0]).to_numpy()
    return pd.DataFrame(
        {
            AGE: np.floor(age),
            **observations,
            **_complaint(draws, presentation.index, age, illness),
            **_background(draws, age, patient),
            **_care_given(draws, presentation.index, observations, illness),
            PREVIOUS_CONTACT: labelled(journeys["previous_contact"], FLAG),
            **_bystanders(draws, observations, illness),
        }
    )


def _presentations(draws: Draws, age: Values) -> pd.DataFrame:
    share, lean = PRESENTATIONS["share"], PRESENTATIONS["age_lean"]
    of_young, of_old = (draws.index(share * np.exp(side * lean)) for side in (-0.7, 0.7))
    return PRESENTATIONS.iloc[np.where(draws.chance(expit((age - 60) / 10)), of_old, of_young)]


def _complaint(
    draws: Draws, presentation: pd.Index, age: Values, illness: Values
) -> dict[str, pd.Categorical]:
    position = PRESENTATIONS.index.get_indexer(presentation)
    matching = position + len(PRESENTATIONS) * draws.index([4, 3, 2, 1])
    impression = np.where(draws.chance(0.85), matching, draws.between(0, len(IMPRESSIONS) - 1))
    immobility = draws.normal(0.5 * illness + (age - 60) / 35)
    stroke = presentation == "Suspected Stroke"
    side = draws.between(1, 2)
    tested = stroke | draws.chance(0.78)
    return {
        "initialpresentation": labelled(
            position, PRESENTATIONS.index.tolist(), where=draws.chance(0.97)
        ),
        "pocendcode": labelled(impression, IMPRESSIONS, where=draws.chance(0.98)),
        "mobitemused": labelled(
            np.digitize(immobility, [-0.4, -0.1, 0.7]),
            ["SelfMobile", "Wheelchair", "CarryChair", "Stretcher"],
            where=draws.chance(0.93),
        ),
        **{
            sign: labelled(
                side * draws.chance(np.where(stroke, 0.5, 0.005)),
                ["None", "Left", "Right"],
                where=tested,
            )
            for sign in ("obfarmweakness", "obffacialpalsy")
        },
    }


def _background(draws: Draws, age: Values, patient: NDArray[np.int64]) -> dict[str, pd.Categorical]:
    """Indexing a draw by `patient` keeps it the same over all of one patient's calls."""
    frail = draws.normal()[patient] + (age - 88) / 10
    place = draws.category(_PLACES).add_categories("Care Home")
    place[frail > 0.5] = "Care Home"
    return {
        "pcrgender": draws.category({"Female": 52, "Male": 47.7, "unknown": 0.3})[patient],
        "pcrethnicitytext": draws.category(_ETHNICITIES, blank=0.12)[patient],
        "inclocationtype": place,
        "historyofdementia": labelled(frail + draws.normal()[patient] > 0.6, FLAG),
        "dnacpr": labelled(frail + draws.normal()[patient] > 1.3, FLAG, where=draws.chance(0.9)),
        "incclinician1grade": draws.category(long_tailed(_GRADES), blank=0.01),
    }


def _care_given(
    draws: Draws, presentation: pd.Index, observations: pd.DataFrame, illness: Values
) -> dict[str, pd.Categorical]:
    pain = observations["obspainscore"].fillna(0).to_numpy()
    cardiac = presentation.isin(["Chest Pain", "Palpitations", "Collapse"])
    injured = presentation.isin(["Falls", "Limb Injury", "Road Traffic Collision"])
    ecg = draws.chance(np.where(cardiac, 0.95, expit(illness - 0.6)))
    morphine = draws.chance(expit(0.7 * (pain - 10)))
    chances = {
        "Oxygen": np.where(observations["obssupplimentaloxy"] == "True", 0.9, 0.01),
        "Paracetamol": expit(0.3 * pain - 3.2),
        "Morphine Sulphate": morphine,
        "Entonox": expit(0.5 * pain - 5.5 + injured),
        "Aspirin": np.where(presentation == "Chest Pain", 0.5, 0.003),
        "Salbutamol": np.where(presentation == "Shortness of Breath", 0.4, 0.005),
        "Ondansetron": np.where(morphine, 0.4, 0.02),
    }
    return {
        "obelead": labelled(draws.index([7, 3]), ["12Lead", "3Lead"], where=ecg),
        "obeabnormalitytype": labelled(
            draws.index([8, 3, 3, 1]),
            ["AF", "LBBB", "RBBB", "STEMI"],
            where=ecg & draws.chance(expit(0.5 * illness - 1.5)),
        ),
        "icntype": labelled(
            draws.index([99, 1]), ["IV", "IO"], where=morphine | draws.chance(expit(illness - 2.4))
        ),
        "iextype": labelled(
            draws.index([5, 3, 2]),
            ["Scoop", "CervicalCollar", "VacuumSplint"],
            where=injured & draws.chance(0.15),
        ),
        **{column: labelled(draws.chance(chances[drug]), FLAG) for column, drug in DRUGS.items()},
    }


def _bystanders(
    draws: Draws, observations: pd.DataFrame, illness: Values
) -> dict[str, pd.Categorical | Values]:
    """Variables with no effect of their own. Some are correlated with those that have one."""
    pulse = observations["obspulsemanual"].fillna(85).to_numpy()
    echoes = [illness, (pulse - 85) / 20, 0, 0, 0, 0]
    districts = [f"ZZ{number}" for number in range(1, 100)]
    return {
        "incclinician2grade": draws.category(long_tailed(_GRADES[::-1]), blank=0.1),
        "psyresult": labelled(draws.normal(illness) > 2, ["Not Time Critical", "Time Critical"]),
        "ipatype": draws.category(long_tailed(["Head Injury", "Wound Care", "Falls"]), blank=0.9),
        "patientallergies": draws.category(
            {"None": 70, "Penicillin": 14, "Opiates": 4, "Latex": 2, "Other": 10}, blank=0.15
        ),
        "commsneeds": labelled(draws.chance(0.06), FLAG, where=draws.chance(0.85)),
        "icnaseptic": labelled(draws.chance(0.15), FLAG, where=draws.chance(0.8)),
        "incpostcodedistrict": draws.category(long_tailed(districts), blank=0.02),
        **{
            f"extra_number_{number:04d}": draws.measured(
                draws.normal(50 + 8 * echo, 10), 0, 100, blank=0.04 * number, decimals=1
            )
            for number, echo in enumerate(echoes, 1)
        },
        **{
            f"extra_category_{number:04d}": draws.category(
                long_tailed([f"Level {level + 1}" for level in range(levels)]), blank=0.03 * number
            )
            for number, levels in enumerate(_EXTRA_LEVELS, 1)
        },
    }
