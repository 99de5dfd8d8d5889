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
    params:
        step=lambda wildcards, input, output: steps.Report(
            results=RESULTS,
            compute=input.compute,
            others=STUDY.others,
        ),
    message:
        "Writing the report"
    run:
        RUN.execute_with_receipt(params.step, log, input, output)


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
    params:
        step=lambda wildcards, input, output: steps.Publish(
            study=STUDY.outline,
            tables=STUDY.tables(),
            listing=output[0],
            replace=STUDY.publish == "replace",
        ),
    message:
        "Refreshing figures/ and paper_results/"
    run:
        RUN.execute_with_receipt(params.step, log, input, output)
