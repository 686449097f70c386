"""An existing model: what it is, and how well this cohort's records suited it."""

from sinepost.report.blocks import Block, Section, Table
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    capital,
    counted,
    counts,
    percent,
    text,
    texts,
    that_apply,
    with_interval,
)

MANY_UNSCORED = 0.05

_FAULTS = {
    "missing": "Missing",
    "unseen": "Unseen category",
    "impossible": "Impossible",
    "unusual": "Outside the training range",
}


def section(sources: Sources) -> Section | None:
    blocks: list[Block] = []
    concerns = []
    if (models := sources.get("score/model")) is not None:
        model = models.reindex(
            columns=["name", "id", "inputs", "average_risk", "c", "c_lower", "c_upper"]
        ).iloc[0]
        earlier = with_interval(model["c"], model["c_lower"], model["c_upper"], 3)
        sentences = {
            f"The model “{text(model['name'])}” (version {text(model['id'])}) "
            f"has {counted(model['inputs'], 'input')}.": True,
            f"Its average risk in development was {percent(model['average_risk'])}.": text(
                model["average_risk"]
            ),
            f"In its own earlier validation, C was {earlier}.": text(model["c"]),
        }
        blocks.append(" ".join(that_apply(sentences)))
    if (unscored := sources.get("score/unscored")) is not None:
        columns = {
            "Result": [capital(r) for r in texts(unscored["reason"])],
            "Records": counts(unscored["records"]),
        }
        blocks.append(Table("unscored", "Records that the model did and did not score", columns))
        share = unscored.loc[unscored["reason"] != "Scored", "records"].sum() / max(
            unscored["records"].sum(), 1
        )
        if share > MANY_UNSCORED:
            concerns.append(
                f"The model gave no risk for {percent(share, 0)} of records, and these results "
                "leave them out."
            )
    if (inputs := sources.get("score/inputs")) is not None:
        columns = {
            "Input": texts(inputs["variable"].map(sources.label)),
            **{
                heading: counts(inputs[name]) for name, heading in _FAULTS.items() if name in inputs
            },
        }
        blocks.append(Table("external-inputs", "Records with a doubtful input", columns))
    return (
        Section("external", "The model that was tested", blocks, concerns=concerns)
        if blocks
        else None
    )
