usage:
  mandatory-flags:
    desc: Install the package first, with `make setup` or from environment.yml.
    flags: ""
  software-stack-deployment:
    conda: false  # no rule has an environment: they all run in the package's own
    apptainer: false
    apptainer+conda: false
  report: true
