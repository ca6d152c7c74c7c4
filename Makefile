PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
FOLDERS := proto records face shard cluster coordinator client console
# mypy and protoc need the folders under the name that they are imported by.
LINKS := build/types

# The tests and benchmarks start hundreds of processes, which would each compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long lint proto bench

demo: .venv/.installed- shard/scan.py
	$(BIN)/sketchid demo

test: .venv/.installed-test shard/scan.py
	$(BIN)/pytest

test-long: .venv/.installed-test .venv/.installed-bench shard/scan.py
	$(BIN)/pytest -m long

lint: .venv/.installed-lint $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(LINKS) $(BIN)/mypy -p sketchid
	PYTHONPATH=$(LINKS) $(BIN)/lint-imports
	mkdir -p build/stubs && $(call stubs,build/stubs)
	for stub in build/stubs/sketchid/proto/*; do cmp $$stub proto/$${stub##*/} || exit 1; done

proto: .venv/.installed-lint $(LINKS)
	$(call stubs,$(LINKS))

bench: .venv/.installed-bench shard/scan.py
	$(BIN)/python bench/search.py

stubs = PATH="$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -I$(LINKS) --python_out=$(1) \
	--grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet,only_sync:$(1) sketchid/proto/sketchid.proto

# Numba keeps the compiled scan until its own file changes, whatever happens to those it calls.
shard/scan.py: shard/kernels.py shard/contenders.py
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra, so that the demo installs no more than it needs.
.venv/.installed- .venv/.installed-test .venv/.installed-lint .venv/.installed-bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(patsubst %,[%],$(@:.venv/.installed-%=%))'
	touch $@

$(LINKS):
	mkdir -p $@/sketchid
	for folder in $(FOLDERS); do ln -s ../../../$$folder $@/sketchid/$$folder; done
