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
    message:
        "Simulating {wildcards.cell}, seeds {wildcards.first} to {wildcards.last}"
    run:
        RUN.simulate(log, wildcards, str(output))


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
    message:
        "Choosing the values of {wildcards.cell}"
    run:
        trials = STUDY.cells[wildcards.cell]["trials"]
        RUN.step("tune", log, trials=trials, seeds=STUDY.tune_seeds, output=str(output))
