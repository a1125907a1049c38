PYTHON ?= python3
# Installed first and exactly, so that every checkout tests the same build.
TORCH ?= torch==2.13.0

# PYTHON is looked up outside .venv, whose own python3 may be the one that is too old.
OUTER_PATH := $(PATH)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALLED := .venv/.installed
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
VENV_WORKS := $(shell (.venv/bin/python $(NEW_ENOUGH) && .venv/bin/pip --version) >/dev/null 2>&1 && echo yes)

.PHONY: new-venv install demo docs test test-slow lint drift export

install: $(INSTALLED)

new-venv:
	@PATH="$(OUTER_PATH)" $(PYTHON) $(NEW_ENOUGH) 2>/dev/null || { \
		echo "ntkg needs Python 3.11 or later, and '$(PYTHON)' is older or missing." \
			"Name another, as in: make $(or $(MAKECMDGOALS),install) PYTHON=python3.11" >&2; exit 1; }
	PATH="$(OUTER_PATH)" $(PYTHON) -m venv --clear .venv

$(INSTALLED): pyproject.toml $(if $(VENV_WORKS),,new-venv)
	.venv/bin/pip install --quiet $(TORCH)
	.venv/bin/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	.venv/bin/ntkg demo

export: $(INSTALLED)
	.venv/bin/ruff format
	.venv/bin/nbdev_clean
	.venv/bin/nbdev_export

lint: $(INSTALLED)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

# The export is redone in a copy, so that a failing check changes nothing here.
drift: $(INSTALLED)
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -R settings.ini nbs "$$copy" && mkdir "$$copy/ntkg" && \
	cp ntkg/__init__.py ntkg/py.typed "$$copy/ntkg" && \
	(cd "$$copy" && nbdev_clean && nbdev_export) && \
	diff -r nbs "$$copy/nbs" && diff -r -x __pycache__ ntkg "$$copy/ntkg"

# Tests compile into a folder of their own, as a first run does, and leave the user's cache alone.
# nbdev_test passes when it finds no notebook, so its last line is checked.
test: lint drift
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	export NUMBA_CACHE_DIR="$$scratch" NUMBA_THREADING_LAYER=workqueue OMP_NUM_THREADS=1 && \
	nbdev_test --n_workers 2 | tee "$$scratch/notebooks.log" && \
	grep -q '^Success' "$$scratch/notebooks.log" && \
	pytest

# PARAMS goes to papermill, as in PARAMS="-p train False". QUICK=1 runs briefly on the demo world,
# and keeps nothing.
QUICK_PARAMS = -p data demo -p epochs 1 -p minutes 0.005 -p threads 1 \
	-p out "$$scratch" -p records "$$scratch" -p model_files "$$scratch" \
	$$(test $$name != fidelity || echo -p queries 4)

.PHONY: tables
tables: $(INSTALLED)
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	for name in table2 table3 table4 figure3 pathsum lsgat_table1 lsgat_case fidelity events; do \
		papermill nbs/experiments/$$name.ipynb "$$scratch/$$name.ipynb" --no-progress-bar \
			--log-level WARNING $(if $(filter 1,$(QUICK)),$(QUICK_PARAMS)) $(PARAMS) || exit; \
	done

# Installs the package afresh, and opens a notebook in Chromium, which must be on the PATH.
test-slow: $(INSTALLED)
	TORCH='$(TORCH)' OMP_NUM_THREADS=1 pytest -m slow

# Builds the site in _docs. Without the first line, nbdev would install a missing Quarto with sudo.
docs: $(INSTALLED)
	quarto --version
	nbdev_docs
