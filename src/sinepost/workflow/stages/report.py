from sinepost.report.page import render_report
from sinepost.workflow.job import Job
from sinepost.workflow.reporting import report_sources


def run(job: Job) -> str:
    report = render_report(report_sources(job))
    job.write("page", report.page)
    job.write("figures_folder", report.figures)
    return "report.html, and its figures as files"
