# The executed notebook is no output or log, so that it outlives a failed job.
rule figure:
    input:
        STUDY.tables(),
    output:
        png=report(
            f"{RESULTS}/figures/{{experiment}}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"experiment": "{experiment}"},
        ),
        pdf=f"{RESULTS}/figures/{{experiment}}.pdf",
    log:
        f"{RESULTS}/logs/figures/{{experiment}}.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        kind=lambda wildcards: figure_kinds(STUDY.outline)[wildcards.experiment],
        step=lambda wildcards, input, output: steps.Draw(
            notebook=notebook_of(wildcards.experiment),
            tables=f"{RESULTS}/tables",
            experiment=wildcards.experiment,
            png=output.png,
            executed=f"{RESULTS}/notebooks/{wildcards.experiment}.ipynb",
        ),
    message:
        "Drawing {wildcards.experiment}"
    run:
        RUN.execute_with_receipt(params.step, log, input, output)


rule paper_figure:
    input:
        STUDY.tables(GATHERED),
    output:
        f"{RESULTS}/paper/{{figure}}.{{form,pdf|svg|png}}",
    log:
        f"{RESULTS}/logs/paper/{{figure}}.{{form}}.log",
    localrule: True
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.DrawForPaper(
            results=RESULTS,
            choices=STUDY.paper_figures[wildcards.figure],
            output=output[0],
        ),
    message:
        "Drawing {wildcards.figure} for the paper"
    run:
        RUN.execute_with_receipt(params.step, log, input, output)


rule redraw:
    input:
        published_tables,
    output:
        png=temp("results/.redrawn/{study}/{experiment}.png"),
        pdf=temp("results/.redrawn/{study}/{experiment}.pdf"),
    log:
        "results/.redrawn/{study}/{experiment}.log",
    localrule: True
    resources:
        mem_mb=1500,
        runtime="10m",
    params:
        step=lambda wildcards, input, output: steps.Draw(
            notebook=published_notebook(wildcards),
            tables=str(publish.TABLES / publish.subfolder(wildcards.study)),
            experiment=wildcards.experiment,
            png=output.png,
            executed=f"results/.redrawn/{wildcards.study}/notebooks/{wildcards.experiment}.ipynb",
        ),
    message:
        "Redrawing {wildcards.experiment} of {wildcards.study} from the published tables"
    run:
        RUN.execute(params.step, log)


rule figures:
    """Redraw figures/ from paper_results/, without simulating."""
    input:
        redrawn_figures,
    log:
        f"{RESULTS}/logs/figures.log",
    localrule: True
    resources:
        mem_mb=200,
        runtime="5m",
    params:
        step=lambda wildcards, input, output: steps.InstallRedrawn(
            paths=list(input),
            results=RESULTS,
        ),
    message:
        "Putting the figures in place"
    run:
        if STUDY.publish:
            RUN.execute(params.step, log)
