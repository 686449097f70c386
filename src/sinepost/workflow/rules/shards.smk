# With `--config shards=N`, N jobs first put a modelling stage's fits in the cache. The stage's own
# job then finds them there, so its results cannot depend on N.

for stage, inputs in SHARDED.items():

    rule:
        name:
            f"{stage}_shard"
        input:
            **inputs,
        output:
            marker=temp(result(f"shards/{stage}-{{shard}}")),
        threads: THREADS
        resources:
            **FITTING,
        params:
            recipe=plan.recipe(stage),
            shards=plan.shards,
        run:
            run_job(input, output, params, wildcards, threads)
