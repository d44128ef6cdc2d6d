# Short names for CMake's commands. Pass options as in: make test CMAKE_FLAGS=-DFERRY_WERROR=ON
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=

.PHONY: all configure demo deps test gpu-test bench install package docs lint record-abi clean
# Goals run in the order given, also under -j. The builds that they start run JOBS at a time.
.NOTPARALLEL:
COMPILE = MAKEFLAGS=--no-print-directory cmake --build

all: configure
	$(COMPILE) "$(BUILD)" --parallel $(JOBS)

configure:
	cmake -S . -B "$(BUILD)" -DCMAKE_INSTALL_PREFIX="$(PREFIX)" $(CMAKE_FLAGS)

# In a folder of its own, so that it needs nothing but a C compiler.
demo:
	@echo "Building the library and the demo in $(BUILD)/demo"
	@cmake -S . -B "$(BUILD)/demo" -DFERRY_CUDA=OFF -DFERRY_BUILD_CLI=OFF -DFERRY_BUILD_BENCH=OFF \
	    -DFERRY_BUILD_TESTS=OFF -DFERRY_BUILD_APPS=OFF -DFERRY_BUILD_MPI=OFF -DFERRY_BUILD_AUTO=OFF \
	    $(CMAKE_FLAGS) >/dev/null
	@$(COMPILE) "$(BUILD)/demo" --parallel $(JOBS) --target ferry-demo >/dev/null
	@"$(BUILD)/demo/bin/ferry-demo"

deps:
	@scripts/install-deps $(PACKAGES)

test: all
	cd "$(BUILD)" && ctest --output-on-failure --no-tests=error --parallel $(JOBS) $(CTEST_FLAGS)

gpu-test: all
	@scripts/gpu-test "$(BUILD)"

bench: all
	@scripts/bench "$(BUILD)"

install: configure
	$(COMPILE) "$(BUILD)" --parallel $(JOBS) --target ferry_installed
	cmake --install "$(BUILD)"

package: all
	cd "$(BUILD)" && cpack

docs:
	@scripts/docs "$(BUILD)"

lint: all
	scripts/lint "$(BUILD)"
	scripts/lint-python

record-abi: configure
	$(COMPILE) "$(BUILD)" --parallel $(JOBS) --target ferry_libraries
	@scripts/abi record "$(BUILD)"

clean:
	@scripts/clean "$(BUILD)"
