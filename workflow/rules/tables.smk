rule gather:
    input:
        runs=lambda wildcards: STUDY.reported(),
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
    message:
        "Gathering the runs, and checking each against its bounds"
    run:
        RUN.derive("gather", log, [], output, **gathering_arguments(output))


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
    message:
        "Judging the claims, and comparing the algorithms"
    run:
        arguments = {"tables": f"{RESULTS}/tables", "claims": STUDY.claims}
        RUN.derive("conclude", log, input, output, STUDY.claims, **arguments)
