from pathlib import Path
from typing import Annotated

import typer

from sinepost.study.synthetic import AmbulanceLayout, ChestPain, EdLayout, Synthetic, TraumaRegistry

_DEFAULT = Synthetic()


def _option(setting: str) -> typer.models.OptionInfo:
    """Take an option's help from the study's setting of the same name."""
    return typer.Option(
        "--" + setting.replace("_", "-"), help=Synthetic.model_fields[setting].description
    )


def synth(
    # Not the example study's folder, where Snakemake would take these files for its own.
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("data/synth"),
    records: Annotated[int, _option("records")] = _DEFAULT.records,
    hospitals: Annotated[int, _option("hospitals")] = _DEFAULT.hospitals,
    variables: Annotated[int, _option("variables")] = _DEFAULT.variables,
    seed: Annotated[int, _option("seed")] = _DEFAULT.seed,
    ambulance_layout: Annotated[
        AmbulanceLayout, _option("ambulance_layout")
    ] = _DEFAULT.ambulance_layout,
    ed_layout: Annotated[EdLayout, _option("ed_layout")] = _DEFAULT.ed_layout,
    ed_files: Annotated[int, _option("ed_files")] = _DEFAULT.ed_files,
    faults: Annotated[bool, _option("faults")] = False,
    unsubmitted_investigations: Annotated[bool, _option("unsubmitted_investigations")] = False,
    chest_pain: Annotated[
        bool,
        typer.Option(
            "--chest-pain",
            help="Write chest-pain episodes and their linked records, for updating T-MACS.",
        ),
    ] = False,
    episodes: Annotated[
        int, typer.Option(help="With --chest-pain: how many episodes.")
    ] = ChestPain().episodes,
    drift: Annotated[bool, typer.Option(help="With --chest-pain: let calibration drift.")] = True,
    trauma: Annotated[
        bool, typer.Option("--trauma", help="Write a trauma registry, for simulating triage.")
    ] = False,
    patients: Annotated[
        int, typer.Option(help="With --trauma: how many patients.")
    ] = TraumaRegistry().patients,
) -> None:
    """Write invented extracts, and a study that reads them.

    Example: sinepost synth --out trial --records 30000
    """
    from sinepost.api.synth import synth as write

    what = f"{episodes:,} chest-pain episodes" if chest_pain else f"{records:,} ambulance records"
    what = f"{patients:,} trauma patients" if trauma else what
    print(f"Inventing {what} in {out}", flush=True)
    study_file = write(
        out,
        records=records,
        hospitals=hospitals,
        variables=variables,
        seed=seed,
        ambulance_layout=ambulance_layout,
        ed_layout=ed_layout,
        ed_files=ed_files,
        faults=faults,
        unsubmitted_investigations=unsubmitted_investigations,
        chest_pain={"episodes": episodes, "drift": drift} if chest_pain else None,
        trauma={"patients": patients} if trauma else None,
    )
    print(f'Done. To analyse them: sinepost run "{study_file}"')
