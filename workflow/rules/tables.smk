rule gather:
    input:
        lambda wildcards: RUN.stored_runs(),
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
        places = {"tables": str(Path(output.tables[0]).parent), "compute": output.compute}
        RUN.derive("gather", log, [], output, study=STUDY.outline, files=list(input), **places)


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
        RUN.derive("conclude", log, input, output, tables=str(Path(input.tables[0]).parent))
