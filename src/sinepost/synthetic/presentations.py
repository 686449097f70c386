"""Why patients call. The figures are invented."""

import numpy as np
import pandas as pd

PRESENTATIONS = pd.DataFrame(
    [
        ("Falls", 13, 1.0, -0.1, 3, -0.3),
        ("Shortness of Breath", 11, 0.4, 0.6, 1, -0.6),
        ("Chest Pain", 10, 0.1, 0.1, 5, -1.2),
        ("Generally Unwell", 9, 0.4, 0.1, 1, -0.1),
        ("Abdominal Pain", 7, -0.3, 0.0, 6, -0.2),
        ("Mental Health", 6, -1.0, -0.6, 0, 1.3),
        ("Collapse", 5, 0.2, 0.2, 1, -0.5),
        ("Head Injury", 4, 0.0, -0.3, 3, 0.6),
        ("Overdose", 4, -1.0, 0.1, 0, -0.2),
        ("Limb Injury", 4, -0.2, -0.4, 6, -0.5),
        ("Seizure", 3, -0.6, 0.3, 0, -0.1),
        ("Back Pain", 3, -0.2, -0.5, 7, 0.7),
        ("Suspected Stroke", 3, 0.8, 0.3, 0, -1.3),
        ("Fever", 3, 0.3, 0.9, 1, -0.9),
        ("Diarrhoea & Vomiting", 3, 0.0, 0.1, 2, 0.0),
        ("Cuts & Bruises", 2, -0.3, -0.6, 3, 0.8),
        ("Alcohol Intoxication", 2, -0.9, -0.2, 0, 0.9),
        ("Headache", 2, -0.4, -0.3, 6, 0.4),
        ("Urinary Problem", 2, 0.7, 0.1, 3, 0.2),
        ("Palpitations", 2, 0.0, 0.1, 1, -0.7),
        ("Road Traffic Collision", 2, -0.8, -0.2, 4, 0.1),
        ("Allergic Reaction", 1, -0.6, -0.2, 0, 0.9),
        ("Diabetic Problem", 1, 0.1, 0.3, 0, -0.4),
        ("Nosebleed", 1, 0.5, -0.5, 0, 0.5),
    ],
    columns=["name", "share", "age_lean", "illness", "pain", "log_odds"],
).set_index("name")

# The crew's final impression is a local code from 1 to 99. Each presentation has about four.
IMPRESSIONS = [str(code) for code in range(1, 100)]
_positions = np.arange(len(IMPRESSIONS))
IMPRESSION_LOG_ODDS = pd.Series(
    PRESENTATIONS["log_odds"].to_numpy()[_positions % len(PRESENTATIONS)]
    + np.array([0.0, 0.3, -0.3, 0.1, -0.1])[_positions // len(PRESENTATIONS)],
    index=IMPRESSIONS,
)
