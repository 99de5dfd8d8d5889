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
    message:
        "Drawing {wildcards.experiment}"
    run:
        arguments = drawing_arguments(STUDY.outline, RESULTS, wildcards, input, output)
        RUN.derive("draw", log, input, output, **arguments)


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
    message:
        "Drawing {wildcards.figure} for the paper"
    run:
        arguments = {"results": RESULTS, "choices": STUDY.paper_figures[wildcards.figure]}
        RUN.derive("paper_figure", log, input, output, output=str(output), **arguments)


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
    message:
        "Redrawing {wildcards.experiment} of {wildcards.study} from the published tables"
    run:
        outline = publish.published_outline(wildcards.study)
        folder = f"results/.redrawn/{wildcards.study}"
        RUN.step("draw", log, **drawing_arguments(outline, folder, wildcards, input, output))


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
    message:
        "Putting the figures in place"
    run:
        if STUDY.publish:
            RUN.step("install_redrawn", log, paths=list(input), results=RESULTS)
