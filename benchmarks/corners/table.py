"""The timings as one Markdown table: a row for each job, and a column for each input."""

from benchmarks.corners.inputs import SHAPES

MEASURES = {"wall": "wall_seconds", "cpu": "cpu_seconds", "memory": "peak_gb"}


def markdown(jobs_by_heading, timings, measure):
    headings = [shape.heading for shape in SHAPES.values()]
    rows = [["Job", *headings, "Cores busy", "Most GB"], ["---"] + ["--:"] * (len(SHAPES) + 2)]
    for heading, jobs in jobs_by_heading.items():
        rows.append([f"**{heading}**"] + [""] * (len(SHAPES) + 2))
        for job in jobs:
            found = [timings.get((job.name, name)) for name in SHAPES]
            cells = [_cell(timing, measure) if timing else "" for timing in found]
            rows.append([job.label, *cells, *_summary([timing for timing in found if timing])])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(timing, measure):
    value = timing[measure]
    figure = f"{value:.1f}" if value < 9.95 else f"{value:,.0f}"
    words = {"done": figure, "stopped": f"over {figure}", "refused": "refused"}
    return words.get(timing["ending"], "**failed**")


def _summary(timings):
    if not timings:
        return ["", ""]
    wall, cpu, memory = ([timing[name] for timing in timings] for name in MEASURES.values())
    return [f"{sum(cpu) / sum(wall):.1f}", f"{max(memory):.2f}"]
