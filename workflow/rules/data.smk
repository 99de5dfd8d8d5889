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
    run:
        options = PLAN.sources[wildcards.dataset].options.model_dump()
        step("download", log, options=options, output=str(output))


rule film_features:
    input:
        archive=download_of,
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/films.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-films-{{code}}.log",
    resources:
        mem_mb=data_memory,
        runtime=data_minutes,
    run:
        arguments = data_arguments(wildcards, input)
        step("film_features", log, output=str(output), **arguments)


rule liked_events:
    input:
        archive=download_of,
        films=f"{RESULTS}/data/{{dataset}}/{{code}}/films.npz",
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/ratings.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-ratings-{{code}}.log",
    resources:
        mem_mb=data_memory,
        runtime=data_minutes,
    run:
        arguments = data_arguments(wildcards, input)
        step("liked_events", log, films=input.films, output=str(output), **arguments)


rule read_table:
    output:
        f"{RESULTS}/data/{{dataset}}/{{code}}/table.npz",
    log:
        f"{RESULTS}/logs/data/{{dataset}}-table-{{code}}.log",
    resources:
        mem_mb=data_memory,
        runtime=data_minutes,
    run:
        step("read_table", log, output=str(output), **data_arguments(wildcards, input))
