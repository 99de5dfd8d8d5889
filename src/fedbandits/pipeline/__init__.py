"""What the Snakemake rules call: the plan of a study, and the steps that carry it out."""
