# Set-up only: the work itself is the Snakemake workflow.
# python3.11, or else a newer python3. If there is neither, uv fetches 3.11.
PYTHON ?= $(shell command -v python3.11 >/dev/null && echo python3.11 || \
	{ python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' && echo python3; } || echo 3.11)
NEWEST_PYTHON ?= 3.14
UV ?= $(shell command -v uv >/dev/null && echo uv || echo .uv/bin/uv)
PRIVATE_UV := $(filter .uv/bin/uv,$(UV))
SYNC := $(UV) sync --frozen --inexact --python $(PYTHON)

# Otherwise each of a study's processes would compile every module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: main quick install setup test test-quick oldest newest lint lab benchmark site docs pictures reference

main: install
	.venv/bin/fedbandits reproduce $(if $(CORES),--cores $(CORES))

quick: install
	.venv/bin/fedbandits reproduce --configfile quick

# Only what a study needs.
install: $(PRIVATE_UV)
	$(SYNC) --no-dev

# Also the tests' tools and the linters, and byte code for all of it.
setup: $(PRIVATE_UV)
	$(SYNC) --compile-bytecode

# Four at a time even on two cores, as many tests wait for a process, a lock or SLURM.
test: setup
	UV=$(UV) .venv/bin/pytest -n 4 --maxschedchunk 1

# About a minute, once the simulator is compiled.
test-quick: setup
	.venv/bin/pytest -q -n 2 -m "not slow"

# The smoke study and the readers' tests, at each end of the versions that pyproject.toml allows.
oldest newest: $(PRIVATE_UV)
	$(UV) venv --clear .venv-$@ --python $(if $(filter oldest,$@),$(PYTHON),$(NEWEST_PYTHON))
	$(UV) pip install --python .venv-$@ --editable . --group tests \
		--resolution $(if $(filter oldest,$@),lowest-direct,highest)
	.venv-$@/bin/pytest -n auto tests/data tests/workflow/test_end_to_end.py::test_the_smoke_study

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	mkdir -p .mypy_cache && .venv/bin/python .ci/rules_as_python.py > .mypy_cache/rules.py
	.venv/bin/mypy src .mypy_cache/rules.py
	.venv/bin/lint-imports --no-cache
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/snakemake --lint

lab: $(PRIVATE_UV)
	$(SYNC) --extra lab
	.venv/bin/jupyter lab notebooks

benchmark: $(PRIVATE_UV)
	$(SYNC) --group benchmarks
	.venv/bin/python benchmarks/speed.py

# The manual. Open site/index.html.
site: $(PRIVATE_UV)
	$(SYNC) --no-dev --group site
	.venv/bin/python docs/site/build.py

# For maintainers: write the schema, and the docs' tables of keys, from the declarations.
docs: setup
	.venv/bin/fedbandits schema > workflow/schemas/config.schema.json
	.venv/bin/python -m fedbandits.study.manual

# For maintainers: follow the tutorial, and refresh its pictures and the output that it shows.
pictures: install
	.venv/bin/python docs/site/follow_tutorial.py

# For maintainers: make the published results the ones that users' runs are compared with.
reference:
	cp paper_results/summary.csv src/fedbandits/reference/paper/summary.csv

# Any Python can install uv, even one that is too old for fedbandits.
.uv/bin/uv:
	$(if $(shell command -v $(PYTHON)),$(PYTHON),python3) -m venv .uv
	.uv/bin/python -m pip install --quiet uv
