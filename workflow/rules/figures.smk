# The executed notebook is a log, since Snakemake deletes a failed job's outputs.
rule figure:
    input:
        PLAN.tables(),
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
        notebook=f"{RESULTS}/notebooks/{{experiment}}.ipynb",
    localrule: True
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        signature=figure_signature,
        kind=lambda wildcards: KINDS[wildcards.experiment],
    message:
        "Drawing {wildcards.experiment}"
    run:
        step("draw", log, **drawing_arguments(wildcards, input, output, log))


rule redraw:
    input:
        published_tables,
    output:
        png="results/.redrawn/{study}/{experiment}.png",
        pdf="results/.redrawn/{study}/{experiment}.pdf",
    log:
        "results/.redrawn/{study}/{experiment}.log",
        notebook="results/.redrawn/{study}/{experiment}.ipynb",
    localrule: True
    resources:
        mem_mb=1500,
        runtime="10m",
    params:
        figure_signature,
    message:
        "Redrawing {wildcards.experiment} of {wildcards.study} from the published tables"
    run:
        step("draw", log, **drawing_arguments(wildcards, input, output, log))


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
        if PLAN.study.publish:
            step("install_redrawn", log, paths=list(input))
