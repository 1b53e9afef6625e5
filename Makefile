PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Libraries are compiled as they are first imported, which must then be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test check

run: $(INSTALLED)
	$(BIN)/lungmark serve

# One process more than two cores have, since many tests wait for a server or a browser.
test: check
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal

check: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports --no-cache
ifneq ($(shell command -v npx),)
	npm install --silent --no-package-lock
	npx tsc
else
	@echo "Node.js is not installed, so the browser code's types and accessibility are not checked."
endif

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable ".[dev]" torch==2.13.0
	touch $@
