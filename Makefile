# Every target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-fast lint check-wheel docs bench bench-speed bytecode generated lock

demo: .venv/installed
	$(BIN)/teamsmith explore healthcare

test-fast: SELECTED = -m 'not slow and not unpackaged'
test test-fast: .venv/installed-dev bytecode
	$(BIN)/teamsmith run examples/lift > /dev/null  # compiles the simulator once, not once for each test process
	$(BIN)/pytest -n auto --dist worksteal $(SELECTED)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	for mission in $$(dirname missions/*/algorithms.py); do MYPYPATH=$$mission $(BIN)/mypy $$mission/*.py || exit; done
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci

check-wheel: .venv/installed-dev
	$(BIN)/python tests/installed.py

docs: .venv/installed-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo Open site/index.html in a browser.

bench-speed: .venv/installed-bench bytecode
	$(BIN)/python benchmarks/simulator.py
	$(BIN)/python benchmarks/network.py speed
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/gains.py
	$(BIN)/python benchmarks/limits.py swarm
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/cheapest.py

bench: bench-speed
	$(BIN)/python benchmarks/importing.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/studies.py
	$(BIN)/python benchmarks/properties.py
	$(BIN)/python benchmarks/traffic.py
	$(BIN)/python benchmarks/noise.py
	$(BIN)/python benchmarks/calibration.py
	$(BIN)/python benchmarks/studying.py
	$(BIN)/python benchmarks/kills.py
	$(BIN)/python benchmarks/strategies.py
	$(BIN)/python benchmarks/adapter.py
	$(BIN)/python benchmarks/agreement.py
	$(BIN)/python benchmarks/connectivity.py
	$(BIN)/python benchmarks/network.py size growth agreement
	$(BIN)/python benchmarks/survivability.py
	$(BIN)/python benchmarks/formation.py
	$(BIN)/python benchmarks/service.py
	$(BIN)/python benchmarks/sensitivity.py
	$(BIN)/python benchmarks/explaining.py
	$(BIN)/python benchmarks/editing.py
	$(BIN)/python benchmarks/models.py
	$(BIN)/python benchmarks/limits.py

# As pip does for an installed package, even where Python is told not to write any.
bytecode: | $(BIN)/pip
	$(BIN)/python -m compileall -q src

generated: .venv/installed-docs
	$(BIN)/python tools/derive.py
	rm -rf generated
	for target in python uvl middleware gazebo ros ros2; do \
		$(BIN)/teamsmith generate healthcare --target $$target -o generated/$$target || exit; \
	done
	$(BIN)/teamsmith generate bo_alpha --target moos -o generated/moos
	$(BIN)/teamsmith generate connectivity --target argos -o generated/argos
	$(BIN)/teamsmith generate formation --target webots -o generated/webots
	$(BIN)/teamsmith generate survivability --target ns2 -o generated/ns2

lock:
	rm -rf build/lock && $(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet '.[dev,bench]'
	(echo '# Versions for development, from `make lock`.'; build/lock/bin/pip freeze --exclude teamsmith | sed 's/+cpu$$//') > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "teamsmith needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@ .venv/installed
