# Every write is atomic, so a job that was killed can always be run again.
rerun-incomplete: true
scheduler: greedy
