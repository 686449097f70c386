from sinepost.records.linkage import link
from sinepost.records.linkage_quality import linkage_gaps, linkage_rates, linked_against_unlinked
from sinepost.study.linkage import Linkage
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    records, settings = job.read("records"), job.section("linkage", Linkage)
    linked = link(records, job.read("attendances"), job.read("record_ids"), settings)
    links = linked.links
    job.write("links", links)
    job.write("flow", linked.flow)
    job.write("rates", linkage_rates(records, links))
    job.write("gaps", linkage_gaps(links))
    job.write("unlinked", linked_against_unlinked(records, links))
    return f"{(links['attendance'] >= 0).sum():,} of {len(links):,} conveyed records linked"
