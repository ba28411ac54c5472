# Everything that these targets install or make goes under build/.
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
ENV := $(CURDIR)/build/env
TOOLS := $(CURDIR)/build/tools-env
JOBS ?= $(shell nproc)

CMAKE := "$(ENV)/bin/cmake"
CTEST := "$(ENV)/bin/ctest" --output-on-failure -j $(JOBS) --test-dir
PYTHON := PYTHONPATH=tools:tests "$(TOOLS)/bin/python"
PYTEST := "$(TOOLS)/bin/pytest"
# Sanitizers cannot see into Arrow's own allocator, and make the simulation 30 times slower.
SANITIZED := ARROW_DEFAULT_MEMORY_POOL=system INLET_SEEDS=100 \
  TSAN_OPTIONS=suppressions="$(CURDIR)/cmake/tsan-suppressions.txt"
CXX_FILES = $(shell find cmake examples include src -name '*.cc' -o -name '*.h')

# $(call compile,preset,targets)
compile = $(CMAKE) --build build/$(1) -j $(JOBS) --target $(2)

.PHONY: build demo check test test-all fuzz soak bench lint format docs stack stack-down help
.PRECIOUS: build/%/build.ninja

build: build/release/build.ninja  ## Leave build/bin/inlet, optimised
	@$(call compile,release,inlet)
	@ln -sfn release/bin build/bin

demo: build  ## Stream generated orders into an hourly table and query it; no server
	@rm -rf build/demo
	@build/bin/inlet run examples/demo.sql --home build/demo

check: build build/tools-env/.ready  ## The tests that need no server
	$(call compile,release,all)
	$(CTEST) build/release
	$(PYTEST) tests -m "not servers and not wide"

test: build build/tools-env/.ready  ## All tests, against real servers that they start and stop
	$(call compile,release,all)
	$(CTEST) build/release
	$(PYTEST) tests -m "not wide"

test-all: test build/asan/build.ninja build/tsan/build.ninja  ## Also sanitizers and other server versions
	$(PYTEST) tests -m wide
	$(call compile,asan,unit_tests) && $(SANITIZED) $(CTEST) build/asan
	$(call compile,tsan,unit_tests) && $(SANITIZED) $(CTEST) build/tsan
	for name in metastore-3 metastore-4; do \
	  INLET_TEST_METASTORE=$$name $(PYTEST) tests/test_acceptance.py tests/test_metastore.py || exit; \
	done
	INLET_TEST_KAFKA=kafka-2 $(PYTEST) tests/test_acceptance.py tests/test_kafka_source.py

FUZZ_SECONDS ?= 300
fuzz: build/asan/build.ninja build/tools-env/.ready  ## Run each libFuzzer target for FUZZ_SECONDS
	$(call compile,asan,fuzzers)
	$(SANITIZED) $(PYTHON) tools/fuzz.py build/asan $(FUZZ_SECONDS)

soak: build build/tools-env/.ready  ## 10 M rows through real servers under 200 faults
	$(PYTHON) -m soak $(ARGS)

bench: build build/tools-env/.ready  ## Rows per CPU-second and peak memory, beside DuckDB and Hudi
	$(PYTHON) bench/orders.py $(ARGS)
	$(PYTHON) bench/hudi_upserts.py $(HUDI_ARGS)
	$(PYTHON) bench/memory.py $(MEMORY_ARGS)

lint: build/release/build.ninja build/tools-env/.ready  ## The checks that CI runs
	@"$(ENV)/bin/clang-format" --dry-run --Werror $(CXX_FILES)
	"$(TOOLS)/bin/ruff" check .
	"$(TOOLS)/bin/ruff" format --check .
	"$(TOOLS)/bin/mypy"
	$(call compile,release,lint_inputs)
	"$(TOOLS)/bin/python" "$(ENV)/bin/run-clang-tidy" -quiet -hide-progress -j $(JOBS) -p build/release \
	  -clang-tidy-binary "$(ENV)/bin/clang-tidy" '(\.cc|_cxx\.cxx)$$'

format: build/env/.ready build/tools-env/.ready  ## Rewrite the source as lint wants it
	@"$(ENV)/bin/clang-format" -i $(CXX_FILES)
	"$(TOOLS)/bin/ruff" format .

docs: build  ## Write docs/reference.md from the declarations
	build/bin/inlet reference > docs/reference.md

stack: build/tools-env/.ready  ## Start real servers on 127.0.0.1; writes build/stack/env
	$(PYTHON) -m stack up $(SERVICES)

stack-down: build/tools-env/.ready  ## Stop them
	$(PYTHON) -m stack down $(SERVICES)

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 18

build/%/build.ninja: CMakePresets.json build/env/.ready
	$(CMAKE) --preset $* --log-level=WARNING

build/env/.ready: environment.yml
build/tools-env/.ready: tools/environment.yml
build/env/.ready build/tools-env/.ready:
ifeq ($(CONDA),)
	@echo "Inlet gets its compiler and libraries from conda-forge, and needs micromamba, mamba or"
	@echo "conda on the PATH. To install micromamba, see https://mamba.readthedocs.io." && false
endif
	rm -rf $(@D)
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/$(@D)" --file $<
	@touch $@
