# Set-up only: the work itself is the Snakemake workflow.
PYTHON ?= $(shell command -v python3.11 >/dev/null && echo python3.11 || echo python3)
UV ?= $(shell command -v uv >/dev/null && echo uv || echo .uv/bin/uv)
PRIVATE_UV := $(filter .uv/bin/uv,$(UV))
SYNC := $(UV) sync --frozen --inexact --python $(PYTHON)

.PHONY: main setup test lint lab benchmark docs reference

main: setup
	.venv/bin/fedbandits reproduce $(if $(CORES),--cores $(CORES))

setup: $(PRIVATE_UV)
	$(SYNC)

test: setup
	UV=$(UV) .venv/bin/pytest -n auto --maxprocesses 4 --dist worksteal

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/snakemake --lint

lab: $(PRIVATE_UV)
	$(SYNC) --extra lab
	.venv/bin/jupyter lab notebooks

benchmark: $(PRIVATE_UV)
	$(SYNC) --group benchmarks
	.venv/bin/python benchmarks/speed.py

# For maintainers: write the schema, and the docs' tables of keys, from the declarations.
docs: setup
	.venv/bin/fedbandits schema > workflow/schemas/config.schema.json
	.venv/bin/python -m fedbandits.study.manual

# For maintainers: make the published results the ones that users' runs are compared with.
reference:
	cp paper_results/summary.csv src/fedbandits/reference/paper/summary.csv

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv
