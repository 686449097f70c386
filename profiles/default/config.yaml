# Snakemake reads this by itself, since it lies beside the Snakefile.

# A rule only hands its job to a runner process, so it needs no second Snakemake of its own.
force-use-threads: true
# Every write is atomic, so an unfinished job can always be run again.
rerun-incomplete: true
# The default scheduler starts a solver at every step, for a graph that is nearly a line.
scheduler: greedy
# The Snakefile takes a lock of its own, which a killed run cannot leave behind.
nolock: true
