from sinepost.report.page import render_report
from sinepost.report.tables import ReportTables
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    tables = ReportTables(
        **job.settings["account"], **{name: job.read(name) for name in job.inputs}
    )
    job.write("page", render_report(tables))
    return job.outputs["page"][0].as_posix()
