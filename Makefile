# `make run` and `make test` set up all that they need: a virtual environment, a JDK if there
# is none, Delta's JARs and the text encoder.
PYTHON ?= python3
LAKE ?= lake
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
PREPARED := .venv/prepared
HAS_JAVA := "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | grep -Eq 'version "(17|21|25)'

export PATH := $(BIN):$(PATH)
ifneq ($(shell $(HAS_JAVA) && echo yes),yes)
JDK := .jdk/lib/jvm/bin/java
export JAVA_HOME := $(CURDIR)/.jdk/lib/jvm
endif

.PHONY: install run test test-cluster lint docs

install: $(PREPARED) $(JDK)

$(INSTALLED): setup.py
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -e '.[s3,notebooks,test]'
	touch $@

$(JDK): | $(INSTALLED)
	$(BIN)/uv run --quiet --no-project --with py-rattler --with 'cryptography>=45' \
		python -W ignore scripts/install_jdk.py .jdk

$(PREPARED): $(INSTALLED) | $(JDK)
	$(BIN)/python scripts/prepare.py
	touch $@

run: install
	@$(BIN)/python scripts/demo.py --lake "$(LAKE)" $(if $(PMC),--pmc "$(PMC)") $(if $(WIKI),--wiki "$(WIKI)")

test: install
	$(BIN)/pytest

test-cluster: install
	$(BIN)/pytest -m cluster tests/cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: $(INSTALLED)
	$(BIN)/python scripts/reference.py
