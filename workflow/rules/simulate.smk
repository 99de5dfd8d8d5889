# `cell` is a digest of the values and `code` of the source, so the path says all that a run
# depends on.
rule simulate:
    input:
        lambda wildcards: ancient(RUN.needed_to_simulate(wildcards.cell)),
    output:
        f"{RESULTS}/runs/{{cell}}/{{code}}/seeds-{{first}}-{{last}}.parquet",
    log:
        f"{RESULTS}/logs/simulate/{{cell}}-{{code}}-{{first}}-{{last}}.log",
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: simulation(
            cell=wildcards.cell,
            code=wildcards.code,
            seeds=range(int(wildcards.first), int(wildcards.last) + 1),
            output=output[0],
        ),
    message:
        "Simulating {wildcards.cell}, seeds {wildcards.first} to {wildcards.last}"
    run:
        RUN.execute(params.step, log, output)


# On a cluster, this does the work of many `simulate` jobs. Their runs are not its outputs, so that
# Snakemake does not delete the finished ones if it fails.
rule pack:
    input:
        needed_by_pack,
    output:
        temp(touch(f"{RESULTS}/.packs/{{pack}}.done")),
    log:
        f"{RESULTS}/logs/pack/{{pack}}.log",
    resources:
        mem_mb=lambda wildcards, attempt: NEEDS.of_pack(packed_runs(wildcards), attempt).megabytes,
        runtime=lambda wildcards, attempt: NEEDS.of_pack(packed_runs(wildcards), attempt).minutes,
    params:
        batches=lambda wildcards: len(packed_runs(wildcards)),
    message:
        "Simulating a pack of {params.batches} batches of seeds"
    run:
        RUN.execute_pack(packed_simulations(wildcards), log)


rule tune:
    input:
        lambda wildcards: RUN.runs_or_packs(trial_runs(wildcards)),
    output:
        f"{RESULTS}/tuning/{{cell}}/{{code}}.json",
    log:
        f"{RESULTS}/logs/tune/{{cell}}-{{code}}.log",
    localrule: True  # it only reads a few small files
    resources:
        mem_mb=600,
        runtime="5m",
    params:
        step=lambda wildcards, input, output: steps.Tune(
            tuning=STUDY.tunings[wildcards.cell],
            output=output[0],
        ),
    message:
        "Choosing the values of {wildcards.cell}"
    run:
        RUN.cluster.wait_until_visible(trial_runs(wildcards))
        RUN.execute(params.step, log, output)
