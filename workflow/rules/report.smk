rule report:
    input:
        PLAN.tables(),
        figure_files(),
        compute=rules.gather.output.compute,
    output:
        markdown=f"{RESULTS}/REPORT.md",
        page=report(
            f"{RESULTS}/report.html",
            caption="../report/report.rst",
            category="Verdicts",
        ),
    log:
        f"{RESULTS}/logs/report.log",
    localrule: True
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        PLAN.signature("report"),
    message:
        "Writing the report"
    run:
        step("report", log, results=str(Path(output.page).parent), compute=input.compute)


rule publish:
    input:
        figure_files(),
        rules.report.output,
        tables=PLAN.tables(),
    output:
        receipt=RECEIPT,
    log:
        f"{RESULTS}/logs/publish.log",
    localrule: True
    resources:
        mem_mb=table_memory,
        runtime="5m",
    message:
        "Refreshing figures/ and paper_results/"
    run:
        files = {"tables": list(input.tables), "receipt": output.receipt}
        step("publish", log, outline=PLAN.outline, **files)
