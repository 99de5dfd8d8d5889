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
        step=lambda wildcards, input, output: steps.Simulate(
            cell=RUN.arguments_of(wildcards.cell, wildcards.code),
            seeds=range(int(wildcards.first), int(wildcards.last) + 1),
            output=output[0],
            choice=STUDY.choice_of(wildcards.cell),
            plugins=STUDY.cells[wildcards.cell]["plugins"],
            plugin_source=STUDY.plugin_source,
        ),
    message:
        "Simulating {wildcards.cell}, seeds {wildcards.first} to {wildcards.last}"
    run:
        RUN.execute(params.step, log, output)


rule tune:
    input:
        trial_runs,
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
        RUN.execute(params.step, log, output)
