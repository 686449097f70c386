"""The text of the synthetic extracts and of their truth, a block of patients at a time."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from sinepost.progress import Progress
from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.ambulance import ambulance_tables
from sinepost.synthetic.attendances import conveyed_attendance_ids
from sinepost.synthetic.emergency import emergency_tables, lacks_investigations
from sinepost.synthetic.population import BLOCK_RECORDS, Block, population


def extract_pieces(settings: Synthetic) -> Iterator[tuple[Path, pa.Buffer]]:
    """Yield each file's bytes in order, in pieces whose size does not grow with the file's."""
    progress = Progress("synth", settings.records)
    blocks = population(settings.hospitals, settings.seed)
    for first in range(0, settings.records, BLOCK_RECORDS):
        block = next(blocks).head(settings.records - first)
        frames = emergency_tables(block, settings) | {"truth": _truth(block, settings)}
        tables = ambulance_tables(block, settings) | {
            name: pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
            for name, frame in frames.items()
        }
        for name, paths in settings.tables().items():
            rows = math.ceil(len(tables[name]) / len(paths))
            # Only NCDR's lists of codes have commas in them.
            quoted = name == "ed" and settings.ed_layout == "ncdr"
            for part, path in enumerate(paths):
                piece = tables[name].slice(part * rows, rows)
                yield path, _delimited(piece, path, header=first == 0, quoted=quoted)
        progress.advance(len(block.journeys))


def _truth(block: Block, settings: Synthetic) -> pd.DataFrame:
    journeys = block.journeys
    in_cohort = journeys["in_cohort"] & ~lacks_investigations(journeys, settings)
    return journeys[["key", "risk", "outcome"]].assign(
        cluster=journeys["site"],
        attendance=conveyed_attendance_ids(journeys),
        linkable=journeys["linkable"].astype("int8"),
        previous_contact=journeys["previous_contact"].astype("int8"),
        in_cohort=in_cohort.astype("int8"),
        # The last digits of an exponential differ from one processor to another.
        risk=journeys["risk"].round(6),
    )


def _delimited(table: pa.Table, path: Path, *, header: bool, quoted: bool) -> pa.Buffer:
    options = csv.WriteOptions(
        include_header=header,
        delimiter="|" if path.suffix == ".txt" else ",",
        quoting_style="needed" if quoted else "none",
        quoting_header="none",
    )
    sink = pa.BufferOutputStream()
    csv.write_csv(table, sink, options)
    return sink.getvalue()
