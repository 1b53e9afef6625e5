PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CORNERSTONE := benchmarks/speed/cornerstone
# Many tests wait for servers, so three processes keep two cores busy.
# Every write is synced, so the tests' files go in memory where that has room and may hold programs.
MEMORY := $(shell findmnt -bnO nonoexec -o avail,target /dev/shm 2>/dev/null | awk '$$1 > 8e9 {print $$2; exit}')
PYTEST := OMP_NUM_THREADS=1 PYTEST_DEBUG_TEMPROOT=$(MEMORY) $(BIN)/pytest \
	-o tmp_path_retention_policy=failed -o tmp_path_retention_count=1 \
	--numprocesses 3 --dist worksteal

# Libraries are compiled as they are first imported, which must then be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run tools test test-usual test-slow test-hospital test-faults check bench

run: $(INSTALLED)
	$(BIN)/lungmark serve

test: check test-usual

test-usual: tools
	$(PYTEST) -m "not slow"

test-slow: $(INSTALLED)
	$(PYTEST) -m slow

test-hospital: $(INSTALLED)
	$(PYTEST) tests/api --hospital --fuzz 30

test-faults: $(INSTALLED)
	$(PYTEST) tests/operation/faults --faults 200 -rP

bench: $(INSTALLED) $(CORNERSTONE)/dist/page.js
	$(if $(and $(SMALL),$(USUAL)),,$(error Name two folders of chest CT: make bench SMALL=DIR USUAL=DIR))
	$(BIN)/pip install --quiet monai
	env -u OMP_NUM_THREADS $(BIN)/python -m benchmarks.speed "$(SMALL)" "$(USUAL)" \
		$(if $(ONLY),--only $(ONLY)) $(if $(SIZES),--sizes $(SIZES))

$(CORNERSTONE)/dist/page.js: $(CORNERSTONE)/page.js $(CORNERSTONE)/package.json
	cd $(CORNERSTONE) && npm install --silent --no-package-lock && npm run --silent build

check: tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports --no-cache
ifneq ($(shell command -v npx),)
	npx tsc
else
	@echo "Node.js is not installed, so the browser code's types and accessibility are not checked."
endif

tools: $(INSTALLED)
	$(if $(shell command -v npx),npm install --silent --no-package-lock)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable ".[dev]" torch==2.13.0
	touch $@
