rule keep_edits:
    """Simulate, and copy edited outputs to kept/ now. Other rules do so as they replace them."""
    input:
        runs=lambda wildcards: RUN.runs_or_packs(STUDY.reported()),
    output:
        touch(f"{RESULTS}/.receipts/simulated"),
    log:
        f"{RESULTS}/logs/keep_edits.log",
    localrule: True
    resources:
        mem_mb=200,
        runtime="5m",
    message:
        "Keeping a copy of any output that was edited meanwhile"
    run:
        RUN.keep_edits()


rule gather:
    input:
        runs=lambda wildcards: RUN.runs_or_packs(STUDY.reported()),
        choices=lambda wildcards: STUDY.choices(),
    output:
        tables=STUDY.tables(GATHERED),
        compute=f"{RESULTS}/compute.json",
    log:
        f"{RESULTS}/logs/gather.log",
    retries: 0  # it fails on an unsound run, which only a new plan can replace
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.Gather(
            study=STUDY.outline,
            runs=STUDY.reported(),
            choices=STUDY.choices(),
            bits_name=STUDY.bits_name,
            plugin_source=STUDY.plugin_source,
            tables=f"{RESULTS}/tables",
            compute=output.compute,
        ),
    message:
        "Gathering the runs, and checking each against its bounds"
    run:
        RUN.execute_with_receipt(params.step, log, [], output)


rule conclude:
    input:
        tables=rules.gather.output.tables,
    output:
        report(
            f"{RESULTS}/tables/claims.csv",
            caption="../report/claims.rst",
            category="Verdicts",
        ),
        STUDY.tables(CONCLUDED[1:]),
    log:
        f"{RESULTS}/logs/conclude.log",
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.Conclude(
            tables=f"{RESULTS}/tables",
            claims=STUDY.claims,
            plugin_source=STUDY.plugin_source,
        ),
    message:
        "Judging the claims, and comparing the algorithms"
    run:
        RUN.execute_with_receipt(params.step, log, input, output)
