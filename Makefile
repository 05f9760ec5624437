PYTHON ?= python3
BIN := .venv/bin
FUZZ_SECONDS ?= 60
export AGENT_PYTHON ?= $(CURDIR)/.venv/agents/bin/python

.PHONY: demo test test-slow test-live lint lock bench fuzz

# Each stamp installs one more set of packages into .venv.
.venv/base: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q replaygate
	touch $@

.venv/dev: .venv/base
	$(BIN)/python -m pip install --quiet --editable '.[all,dev]'
	touch $@

.venv/group-%: .venv/dev
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# The agents under test run in an interpreter that has their frameworks and not replaygate.
.venv/agents/ready: .venv/base
	$(BIN)/python -m venv --without-pip .venv/agents
	$(BIN)/python -m pip --python .venv/agents/bin/python install --quiet --group agents
	touch $@

.PRECIOUS: .venv/group-%

demo: .venv/base
	$(BIN)/replaygate check fixtures/boundary.jsonl
	$(BIN)/replaygate check fixtures/red.jsonl --report jsonl=.venv/demo.jsonl; test $$? -eq 1
	@tail -n 1 .venv/demo.jsonl | grep -q '^{"total": \([0-9]*\), "failed": \1,'
	@echo "As expected: the green set passed, and every trace of the red set was caught."

test: .venv/dev
	$(BIN)/python -m pytest --quiet --numprocesses auto

test-slow: .venv/group-references .venv/group-producers .venv/agents/ready
	$(BIN)/python -m pytest --quiet --numprocesses auto -m slow

test-live: .venv/group-references
	@test -n "$(SERVER)" || { echo "Usage: make test-live SERVER=http://127.0.0.1:8080/v1 [CANDIDATE=…]"; exit 2; }
	LIVE_SERVER=$(SERVER) LIVE_CANDIDATE_SERVER=$(CANDIDATE) $(BIN)/python -m pytest tests/live

lint: .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/group-lock
	$(BIN)/python .ci/lock.py

bench: .venv/dev
	$(BIN)/python -m compileall -q replaygate
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.limits

fuzz: .venv/group-fuzz
	for target in readers policy shell; do \
		$(BIN)/python -m tests.fuzz.run $$target $(FUZZ_SECONDS) || exit 1; \
	done
