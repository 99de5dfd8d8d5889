# `cell` is a digest of the values and `code` of the source, so the path says all that a run
# depends on.
rule simulate:
    input:
        lambda wildcards: PLAN.data_of(wildcards.cell),
    output:
        RESULTS + "/runs/{cell}/{code}/seeds-{first}-{last}.parquet",
    log:
        RESULTS + "/logs/simulate/{cell}-{code}-{first}-{last}.log",
    resources:
        mem_mb=simulation_memory,
        runtime=simulation_minutes,
    message:
        "Simulating {wildcards.cell}, seeds {wildcards.first} to {wildcards.last}"
    run:
        batch = PLAN.batch_arguments(wildcards.cell)
        batch.update(code=wildcards.code, seeds=seeds_of(wildcards))
        step("simulate", log, data=str(input) or None, output=str(output), **batch)
