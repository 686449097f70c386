"""Tables that can be checked by eye."""

import pandas as pd


def table(text, numbers=()):
    """Parse `a | b` lines into a frame of text. An empty cell is missing."""
    header, *rows = (
        [cell.strip() or None for cell in line.split("|")] for line in text.strip().splitlines()
    )
    frame = pd.DataFrame(rows, columns=header, dtype="str")
    return frame.astype(dict.fromkeys(numbers, "float64"))
