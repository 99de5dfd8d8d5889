usage:
  mandatory-flags:
    desc: Install the package first, with `make setup` or from environment.yml.
    flags: ""
  software-stack-deployment:
    conda: true  # one environment for the whole workflow: environment.yml
    apptainer: false
    apptainer+conda: false
  report: true
