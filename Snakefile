include: "workflow/Snakefile"


# An included file's rules are never the default target.
rule main:
    default_target: True
    input:
        rules.all.input,
    localrule: True
    message:
        "The study is complete."
