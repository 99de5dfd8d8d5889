# A data set's folder is named after its content and its options, so it is read only once.


rule download:
    output:
        f"{RESULTS}/data/{{dataset}}/download-{{code}}.zip",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-download-{{code}}.log",
    localrule: True  # compute nodes are often offline
    resources:
        mem_mb=500,
        runtime="2h",
    params:
        step=lambda wildcards, input, output: steps.Download(
            data=STUDY.data[wildcards.dataset]["arguments"],
            output=output[0],
        ),
    run:
        RUN.execute(params.step, log, output)


rule film_features:
    input:
        archive=download_of,
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/films.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-films-{{code}}.log",
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.FilmFeatures(
            data=STUDY.data[wildcards.dataset]["arguments"],
            output=output[0],
        ),
    run:
        RUN.execute(params.step, log, output)


rule liked_events:
    input:
        archive=download_of,
        films=ancient(f"{RESULTS}/data/{{dataset}}/{{code}}/films.npz"),
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/ratings.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-ratings-{{code}}.log",
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.LikedEvents(
            data=STUDY.data[wildcards.dataset]["arguments"],
            films=input.films,
            output=output[0],
        ),
    run:
        RUN.execute(params.step, log, output)


rule read_table:
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/table.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-table-{{code}}.log",
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=lambda wildcards, input, output: steps.ReadTable(
            data=STUDY.data[wildcards.dataset]["arguments"],
            output=output[0],
        ),
    run:
        RUN.execute(params.step, log, output)
