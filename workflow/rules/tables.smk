rule gather:
    input:
        lambda wildcards: list(PLAN.jobs),
    output:
        tables=PLAN.tables(GATHERED),
        compute=f"{RESULTS}/compute.json",
    log:
        f"{RESULTS}/logs/gather.log",
    retries: 0  # it fails on an unsound run, which only a new plan can replace
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        PLAN.signature("tables", PLAN.outline),
    message:
        "Gathering the runs, and checking each against its bounds"
    run:
        places = {"tables": str(Path(output.tables[0]).parent), "compute": output.compute}
        step("gather", log, study=PLAN.outline, files=list(input), **places)


rule conclude:
    input:
        tables=rules.gather.output.tables,
    output:
        report(
            f"{RESULTS}/tables/claims.csv",
            caption="../report/claims.rst",
            category="Verdicts",
        ),
        PLAN.tables(CONCLUDED[1:]),
    log:
        f"{RESULTS}/logs/conclude.log",
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        PLAN.signature("tables"),
    message:
        "Judging the claims, and comparing the algorithms"
    run:
        step("conclude", log, tables=str(Path(input.tables[0]).parent))
