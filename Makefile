# Everything that these targets install or make goes under build/.
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
ENV := $(CURDIR)/build/env
TOOLS := $(CURDIR)/build/tools-env
JOBS ?= $(shell nproc)
# The end-to-end tests wait about as long as they compute, and share one set of servers.
WORKERS ?= 4

CMAKE := "$(ENV)/bin/cmake"
CTEST := "$(ENV)/bin/ctest" --output-on-failure --no-tests=error --timeout 900 -j $(JOBS) --test-dir
PYTHON := PYTHONPATH=tools:tests "$(TOOLS)/bin/python"
PYTEST := "$(TOOLS)/bin/pytest" -n $(WORKERS) --durations=25
# Sanitizers cannot see into Arrow's own allocator, and make the simulation 30 times slower.
SANITIZED := ARROW_DEFAULT_MEMORY_POOL=system INLET_SEEDS=100 \
  TSAN_OPTIONS=suppressions="$(CURDIR)/cmake/tsan-suppressions.txt"
JAVA_FILES = $(shell find flink -name '*.java')
FORMATTED = $(shell find cmake examples include src -name '*.cc' -o -name '*.h') $(JAVA_FILES)
FLINK_JAR := build/release/share/inlet/inlet-flink.jar

# Clang and clang-tidy take about a tenth less CPU with this allocator and huge pages.
JEMALLOC := LD_PRELOAD="$(ENV)/lib/libjemalloc.so.2" MALLOC_CONF=thp:always,metadata_thp:always,dirty_decay_ms:-1

# $(call compile,preset,targets). CMake crashes if it configures under that allocator, so it goes first.
compile = $(CMAKE) --build build/$(1) --target build.ninja -- --quiet && \
  $(JEMALLOC) $(CMAKE) --build build/$(1) -j $(JOBS) --target $(2)

.PHONY: build programs tsan-programs flink install package demo check test test-unit test-end-to-end
.PHONY: test-tsan test-all fuzz soak bench lint lint-style lint-tidy format docs stack stack-down help
.PRECIOUS: build/%/build.ninja

build: build/release/build.ninja  ## Leave build/bin/inlet, optimised
	@$(call compile,release,inlet)
	@ln -sfn release/bin build/bin

flink: $(FLINK_JAR)  ## Build the Flink job that --cluster needs
$(FLINK_JAR): $(JAVA_FILES) flink/pom.xml build/tools-env/.ready
	$(PYTHON) tools/flink_jar.py $@

PREFIX ?= /usr/local
install: build  ## Copy the command and the library, with all that they need, to PREFIX
	@$(call compile,release,installable)
	$(CMAKE) --install build/release --prefix "$(patsubst ~%,$(HOME)%,$(PREFIX))"

package: build flink build/tools-env/.ready  ## A relocatable archive and a conda package, in build/package
	@$(call compile,release,installable)
	@$(PYTHON) tools/package.py

demo: build  ## Stream generated orders into an hourly table and query it; no server
	@rm -rf build/demo
	@build/bin/inlet run examples/demo.sql --home build/demo

# The command, the library, the examples and the test programs.
programs: build
	$(call compile,release,all installable)

test-unit: programs  ## The GoogleTest programs
	$(CTEST) build/release

check: test-unit build/tools-env/.ready  ## The tests that need no server
	$(PYTEST) tests -m "not servers and not wide"

test: test-unit test-end-to-end  ## Also the tests against real servers, which they start and stop

test-end-to-end: programs flink build/tools-env/.ready
	$(PYTEST) tests -m "not wide"

tsan-programs: build/tsan/build.ninja
	$(call compile,tsan,src/runtime/all)

test-tsan: tsan-programs  ## The runtime's unit tests under the thread sanitizer
	$(SANITIZED) $(CTEST) build/tsan/src/runtime

test-all: test build/asan/build.ninja build/tsan/build.ninja  ## Also long campaigns, sanitizers and other server versions
	$(PYTEST) tests -m wide
	$(call compile,asan,unit_tests) && $(SANITIZED) $(CTEST) build/asan
	$(call compile,tsan,unit_tests) && $(SANITIZED) $(CTEST) build/tsan
	for name in metastore-3 metastore-4; do \
	  INLET_TEST_METASTORE=$$name $(PYTEST) tests/acceptance/test_acceptance.py tests/hive/test_metastore.py || exit; \
	done
	INLET_TEST_KAFKA=kafka-2 $(PYTEST) tests/acceptance/test_acceptance.py tests/kafka/test_kafka_source.py
	INLET_TEST_MYSQL=mysql-8.0 $(PYTEST) tests/mysql -m "not wide and not gtid"
	for name in mysql-5.7 mariadb; do \
	  INLET_TEST_MYSQL=$$name $(PYTEST) tests/mysql -m "not wide and not gtid and not mysql_8" || exit; \
	done

FUZZ_SECONDS ?= 300
fuzz: build/asan/build.ninja build/tools-env/.ready  ## Run each libFuzzer target for FUZZ_SECONDS
	$(call compile,asan,fuzzers)
	$(SANITIZED) $(PYTHON) tools/fuzz.py build/asan $(FUZZ_SECONDS)

soak: build flink build/tools-env/.ready  ## Kafka and MySQL through real servers, under faults
	$(PYTHON) -m soak $(ARGS)
	$(PYTHON) -m soak.mysql $(MYSQL_ARGS)
	$(PYTHON) -m soak.cluster $(CLUSTER_ARGS)

bench: build flink build/tools-env/.ready  ## CPU, memory and delay, beside Flink and DuckDB
	$(PYTHON) bench/kafka_to_hive.py $(KAFKA_ARGS)
	$(PYTHON) bench/orders.py $(ARGS)
	$(PYTHON) bench/queries.py $(QUERIES_ARGS)
	$(PYTHON) bench/behaviour.py $(BEHAVIOUR_ARGS)
	$(PYTHON) bench/hudi_upserts.py $(HUDI_ARGS)
	$(PYTHON) bench/mysql_cdc.py $(MYSQL_ARGS)
	$(PYTHON) bench/cluster.py $(CLUSTER_ARGS)
	$(PYTHON) bench/committer.py $(COMMITTER_ARGS)
	$(PYTHON) bench/memory.py $(MEMORY_ARGS)
	$(PYTHON) bench/nexmark.py $(NEXMARK_ARGS)
	$(PYTHON) bench/jdbc.py $(JDBC_ARGS)
	$(PYTHON) bench/state.py $(STATE_ARGS)

lint: flink lint-style lint-tidy  ## clang-format, clang-tidy, ruff and mypy

lint-style: build/env/.ready build/tools-env/.ready
	@"$(ENV)/bin/clang-format" --dry-run --Werror $(FORMATTED)
	"$(TOOLS)/bin/ruff" check .
	"$(TOOLS)/bin/ruff" format --check .
	"$(TOOLS)/bin/mypy"

# The build checks the warnings of the compiler, so -w loses nothing, and saves their analysis.
lint-tidy: build/release/build.ninja build/tools-env/.ready
	$(call compile,release,lint_inputs)
	$(JEMALLOC) "$(TOOLS)/bin/python" "$(ENV)/bin/run-clang-tidy" -quiet -hide-progress -j $(JOBS) -p build/release \
	  -extra-arg=-w -clang-tidy-binary "$(ENV)/bin/clang-tidy" '(\.cc|_cxx\.cxx)$$'

format: build/env/.ready build/tools-env/.ready  ## Rewrite the source as lint wants it
	@"$(ENV)/bin/clang-format" -i $(FORMATTED)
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
