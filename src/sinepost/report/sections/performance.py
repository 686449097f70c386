"""How well the main model did."""

from sinepost.report.blocks import Section, Table
from sinepost.report.sources import Sources
from sinepost.report.wording import estimates, texts


def section(sources: Sources) -> Section | None:
    if (pooled := sources.get("pool/pooled")) is None:
        return None
    columns = {"Measure": texts(pooled["measure"]), "Estimate": estimates(pooled, "estimate", 3)}
    return Section("performance", "Performance", [Table("pooled", "Performance", columns)])
