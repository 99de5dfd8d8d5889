usage:
  mandatory-flags:
    desc: Install the package first, with `make setup` or from environment.yml.
    flags: ""
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
