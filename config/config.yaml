# Only a workflow deployed with snakedeploy reads this file. It changes the keys of the default study,
# so `seeds: 5` here makes that quicker. For another study, run
#     snakemake --cores all --configfile config/smoke.yaml
publish: false
