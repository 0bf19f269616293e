PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test wheel lint
install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m compileall -q src flows tasks blocks deployments
	touch $@

demo: $(READY)
	$(BIN)/citriage demo

test: $(READY)
	PATH="$$PATH:$(CURDIR)/$(BIN)" $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# Built from the source archive, so that it holds exactly what a user would get.
wheel: $(READY)
	rm -rf dist
	$(BIN)/uv build --quiet --python $(BIN)/python
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --target dist/installed dist/*.whl

# The import linter reads the wheel, since only there are the five folders one package.
lint: wheel
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=dist/installed $(BIN)/lint-imports --no-logo

bench-%: $(READY)
	PYTHONPATH=tests $(BIN)/python -m bench.$* $(ARGS)
