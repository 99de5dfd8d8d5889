rule report:
    input:
        STUDY.tables(),
        STUDY.figures(),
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
        mem_mb=memory,
        runtime=minutes,
    message:
        "Writing the report"
    run:
        arguments = {"results": RESULTS, "compute": input.compute, "others": STUDY.others}
        RUN.derive("report", log, input, output, **arguments)


rule publish:
    input:
        STUDY.figures(),
        rules.report.output,
        tables=STUDY.tables(),
    output:
        f"{RESULTS}/published.json",
    log:
        f"{RESULTS}/logs/publish.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime="5m",
    message:
        "Refreshing figures/ and paper_results/"
    run:
        files = {"tables": list(input.tables), "listing": output[0]}
        files["replace"] = STUDY.publish == "replace"
        RUN.derive("publish", log, input, output, outline=STUDY.outline, **files)
