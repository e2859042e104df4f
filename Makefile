# CMake does the building; this file gives it the usual names.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
GPU ?= h100
FILTER ?=
FUZZERS ?=
FUZZ_SECONDS ?= 60
PREFIX ?= /usr/local
# The parts of scripts/setup that `make install` and `make deb` ask for.
SETUP ?= build cuda hip opencl

# Not every shell expands the ~ of PREFIX=~/.local.
override PREFIX := $(subst ~/,$(HOME)/,$(PREFIX))

# scripts/setup puts the tools that the system lacks here.
TOOLS := $(CURDIR)/.tools
# Not empty if nvcc is, or will be, the one in .tools.
own_nvcc := $(if $(shell command -v nvcc),,yes)
export PATH := $(PATH):$(TOOLS)/cuda/bin
export HEDDLE_BUILD := $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all test-programs demo install uninstall deb test test-long test-sanitize test-threads test-random fuzz piglit bench accuracy support-page lint format clean

all:
	@cmake -S . -B "$(BUILD)" --log-level=NOTICE $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)" --parallel $(JOBS)

test-programs: all
	@cmake --build "$(BUILD)" --parallel $(JOBS) --target test-programs

demo:
	@scripts/setup build cuda
	@$(MAKE) all
	nvcc -O2 examples/transpose.cu -o "$(BUILD)/transpose"
	"$(BUILD)/bin/heddle" run "$(BUILD)/transpose"
	@echo 'To simulate your own programs: export PATH="$$PATH:$(HEDDLE_BUILD)/bin$(if $(own_nvcc),:$(TOOLS)/cuda/bin)"'

# CMake's list of files goes, since one that root wrote would stop the next install.
install:
	@scripts/setup $(SETUP)
	@$(MAKE) all
	@umask 022 && DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(PREFIX)"
	@rm "$(BUILD)/install_manifest.txt"
	@"$(DESTDIR)$(PREFIX)/bin/heddle" --version
	@echo "Heddle is installed as $(DESTDIR)$(PREFIX)/bin/heddle, and no longer needs this folder."
	@$(if $(own_nvcc),echo "Your CUDA programs need nvcc. The one in $(TOOLS)/cuda/bin is not installed; move .tools/cuda to keep it.")

uninstall:
	@packaging/uninstall "$(DESTDIR)$(PREFIX)"

deb:
	@scripts/setup $(SETUP) deb
	@$(MAKE) all
	@packaging/debian/make-package "$(BUILD)" "$(BUILD)"

test:
	@scripts/setup build cuda hip opencl test
	@$(MAKE) test-programs
	"$(TOOLS)/python/bin/pytest" --numprocesses $(JOBS) --dist worksteal $(PYTEST_FLAGS)

test-long:
	@scripts/setup clblast piglit browser slurm triton shells deb
	@$(MAKE) test PYTEST_FLAGS="-m long $(PYTEST_FLAGS)"

test-random:
	@scripts/setup build opencl test
	@$(MAKE) all
	PYTHONPATH=tests "$(TOOLS)/python/bin/python" -m random_programs kernels 0 1199
	PYTHONPATH=tests "$(TOOLS)/python/bin/python" -m random_programs configurations 0 69

test-sanitize:
	@$(MAKE) test BUILD=build-sanitize CMAKE_FLAGS=-DHEDDLE_SANITIZE=ON

test-threads:
	@$(MAKE) test BUILD=build-threads CMAKE_FLAGS=-DHEDDLE_SANITIZE_THREADS=ON \
		PYTEST_FLAGS="-m '' -k threads_change_nothing"

# The ordinary build compiles the seeds that are OpenCL C.
fuzz: ignored := $(CURDIR)/tests/fuzz/uninstrumented.txt
fuzz:
	@scripts/setup build cuda hip opencl test fuzz
	@$(MAKE) test-programs
	@cmake -S . -B build-fuzz --log-level=NOTICE -DCMAKE_C_COMPILER=clang -DHEDDLE_SANITIZE=ON \
		-DCMAKE_C_FLAGS='-w -fsanitize=fuzzer-no-link "-fsanitize-ignorelist=$(ignored)" "-fsanitize-coverage-ignorelist=$(ignored)"'
	@cmake --build build-fuzz --parallel $(JOBS) --target fuzzer
	PYTHONPATH=tests "$(TOOLS)/python/bin/python" tests/fuzz/run.py build-fuzz/tests/fuzzer $(FUZZ_SECONDS) $(FUZZERS)

piglit:
	@scripts/setup build opencl piglit
	@$(MAKE) all
	python3 scripts/piglit.py --gpu "$(GPU)" --filter '$(FILTER)' --jobs $(JOBS) $(PIGLIT_FLAGS)

bench:
	@scripts/setup build cuda
	@$(MAKE) all
	PYTHONPATH=tests python3 bench/speed.py $(BENCH_FLAGS)

accuracy:
	@scripts/setup build cuda cuda12 hip opencl test accuracy
	@$(MAKE) test-programs
	PYTHONPATH=tests "$(TOOLS)/python/bin/python" bench/accuracy/report.py --jobs $(JOBS) $(if $(DATA),--data "$(DATA)")

support-page:
	python3 scripts/support_table.py

lint:
	@scripts/setup build cuda hip opencl test lint
	@$(MAKE) all
	scripts/lint

format:
	@scripts/setup lint
	scripts/lint --fix

clean:
	rm -rf "$(BUILD)"
