# `cell` is a digest of the values and `code` of the source, so the path says all that a run
# depends on.
rule simulate:
    input:
        lambda wildcards: ancient(RUN.data_of(wildcards.cell)),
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
        RUN.step("simulate", log, **batch_arguments(wildcards, output))
