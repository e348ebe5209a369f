BASE_PYTHON ?= python3
VENV ?= .venv
PYTHON = $(VENV)/bin/python
PYTHONS ?= python3.11 python3.12 python3.13 python3.14 python3.15
CFLAGS ?= -O3 -g

.PHONY: test-forms demo test test-versions test-oldest test-wheel fuzz test-c sanitize lib build bench lint format clean
.PHONY: check-clang stress fuzz-arrays fuzz-c fuzz-patterns fuzz-json fuzz-dates test-aarch64
.DELETE_ON_ERROR:

# ---- Python ----

demo: build
	$(PYTHON) examples/demo.py

test: build $(VENV)/.group-test test-c
	$(PYTHON) -m pytest $(ARGS)

# Every generator, each vector form in turn. ARGS="--seed N" repeats a run; --help lists the rest.
fuzz: build
	$(PYTHON) -m tests.compiler.fuzz $(ARGS)

# Array programs on the oldest NumPy that pymr takes and on the latest, with and without AVX-512.
fuzz-arrays: build
	$(PYTHON) -m pip install --quiet --upgrade --target build/numpy-oldest 'numpy==2.0.*'
	$(PYTHON) -m pip install --quiet --upgrade --target build/numpy-latest numpy
	for numpy in oldest latest; do for features in "" --no-avx512; do \
		PYTHONPATH=build/numpy-$$numpy $(PYTHON) -m tests.compiler.fuzz --generator arrays \
			$$features $(ARGS) || exit 1; \
	done; done

# A million pairs of a random pattern and a subject, against `re`.
fuzz-patterns: build
	$(PYTHON) -m tests.compiler.patterns.fuzz $(ARGS)

fuzz-json: build
	$(PYTHON) -m tests.compiler.fuzz_json $(ARGS)

fuzz-dates: build
	$(PYTHON) -m tests.compiler.date_fuzz $(ARGS)

# Threads, forks, Ctrl-C, killed workers, a memory cap and leaks. ARGS="NAME --seed N" runs one.
stress: build $(VENV)/.group-test
	$(PYTHON) -m tests.stress $(ARGS)

# Every compiler test again, with each vector form forced wherever it is possible.
test-forms: build $(VENV)/.group-test
	for form in lockstep refill skipping; do \
		PYMR_FORM=$$form $(PYTHON) -m pytest tests/compiler $(ARGS) || exit 1; \
	done

# The compiler reads bytecode, which changes with each Python. PYTHONS holds names or paths.
test-versions:
	@for python in $(PYTHONS); do \
		$$python -c '' || { echo "Cannot run $$python: put it on the PATH, or set PYTHONS." >&2; exit 1; }; \
	done
	@for python in $(PYTHONS); do \
		venv=.venv-$$($$python -c 'import sys; print(sys.implementation.cache_tag + sys.abiflags)'); \
		$(MAKE) BASE_PYTHON=$$python VENV=$$venv test || exit 1; \
	done

# With the lowest release that pyproject.toml allows of each dependency.
test-oldest:
	$(MAKE) VENV=.venv-oldest build .venv-oldest/.group-test .venv-oldest/.group-oldest
	.venv-oldest/bin/python -m pytest $(ARGS)

# One wheel serves every Python. This builds it on NEWEST from the sdist, so a file that the sdist
# lacks fails here. Then it runs it on BASE_PYTHON, outside the checkout.
NEWEST ?= $(lastword $(PYTHONS))
test-wheel:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	$(NEWEST) -m venv $$scratch/newest && $$scratch/newest/bin/pip install --quiet build && \
	$$scratch/newest/bin/python -m build --outdir $$scratch . && \
	$(BASE_PYTHON) -m venv $$scratch/base && \
	cp examples/demo.py tests/installed.py README.md $$scratch && cd $$scratch && \
	base/bin/pip install --quiet *.whl && \
	base/bin/python installed.py && base/bin/python demo.py && base/bin/pymr wordcount demo.py

bench: build $(VENV)/.group-bench
	$(PYTHON) -m benchmarks $(ARGS)

# Rebuilds the extension modules in place if their sources changed.
build: $(VENV)/.installed
	@$(MAKE) --silent $(VENV)/.built

$(VENV)/.built: build_ext.py $(wildcard csrc/*.h csrc/*/*.[ch])
	$(PYTHON) -W ignore build_ext.py
	touch $@

C_FILES = $(wildcard csrc/*.[ch] csrc/*/*.[ch] tests/c/*.[ch] tests/c/fuzz/*.c examples/*.c benchmarks/*/*.c)
PYTHON_INCLUDE = $$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

# mypy reads the types of the libraries that the benchmarks import.
lint: $(VENV)/.installed $(VENV)/.group-lint $(VENV)/.group-bench
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict pymr benchmarks
	$(VENV)/bin/lint-imports --no-cache
	$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	$(CC) $(STRICT) -fsyntax-only -isystem "$(PYTHON_INCLUDE)" -DPy_LIMITED_API=0x030B0000 csrc/python/*.c

format: $(VENV)/.group-lint
	$(VENV)/bin/ruff check --select I --fix .
	$(VENV)/bin/ruff format .
	$(VENV)/bin/clang-format -i $(C_FILES)

# Dependency groups need pip 25.1.
$(VENV)/.created:
	test -x $(PYTHON) || $(BASE_PYTHON) -m venv $(VENV)
	$(PYTHON) -m pip install --quiet 'pip>=25.1'
	touch $@

$(VENV)/.installed: pyproject.toml $(VENV)/.created
	$(PYTHON) -m pip install -qq --group build --editable .
	touch $@ $(VENV)/.built

$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(PYTHON) -m pip install --quiet --group $*
	touch $@

# ---- C: these need only a compiler ----

STRICT = -std=gnu11 -pthread -ffp-contract=off -fno-math-errno -Icsrc \
	-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
FOLDERS = $(addprefix csrc/,pool pointers columns text runtime strings arrays random)
SOURCES = $(wildcard $(FOLDERS:=/*.c))
HEADERS = $(wildcard csrc/*.h $(FOLDERS:=/*.h))
TESTS = $(wildcard tests/c/*.c)
TEST_INPUTS = $(TESTS) $(wildcard tests/c/*.h) $(HEADERS)
TEST_FLAGS = $(STRICT) -Wno-unused-parameter
EXAMPLES = $(patsubst %.c,build/%,$(wildcard examples/*.c))

SANITIZE_thread = -fsanitize=thread -DTHREAD_SANITIZER
SANITIZE_address = -fsanitize=address,undefined -fno-sanitize-recover=all -DADDRESS_SANITIZER

lib: build/libpymr.a

# Clang warns of other things than GCC does, and is the compiler of macOS.
CLANG ?= clang
check-clang:
	$(CLANG) $(STRICT) -fsyntax-only $(SOURCES) $(wildcard examples/*.c)
	$(CLANG) $(TEST_FLAGS) -fsyntax-only $(TESTS)

test-c: build/test-c $(EXAMPLES)
	@for example in $(EXAMPLES); do $$example || exit 1; done
	@build/test-c

# Idle workers outlive each test, and TSan would wait a second for them at every exit.
sanitize: build/sanitize-thread build/sanitize-address
	TSAN_OPTIONS="halt_on_error=1 atexit_sleep_ms=0" build/sanitize-thread
	build/sanitize-address

# Needs clang with libFuzzer. An input that fails is saved in build/.
FUZZ_SECONDS ?= 20
FUZZED = $(wildcard $(patsubst %,csrc/%/*.c,pool text runtime strings))
fuzz-c: $(patsubst tests/c/fuzz/%.c,build/fuzz-%,$(wildcard tests/c/fuzz/*.c))
	for fuzzer in $^; do \
		$$fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -len_control=20 -use_value_profile=1 \
			-verbosity=0 -print_final_stats=1 -artifact_prefix=build/ || exit 1; \
	done

# Needs Debian's gcc-aarch64-linux-gnu and qemu-user, or their like.
test-aarch64: build/test-aarch64
	qemu-aarch64 $<

build/csrc/%.o: csrc/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(STRICT) $(CFLAGS) -fPIC -c $< -o $@

build/libpymr.a: $(SOURCES:%.c=build/%.o)
	$(RM) $@
	$(AR) rcs $@ $^

build/examples/%: examples/%.c build/libpymr.a
	@mkdir -p $(@D)
	$(CC) $(STRICT) $(CFLAGS) $^ -lm -o $@

build/test-c: $(TEST_INPUTS) build/libpymr.a
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(TESTS) build/libpymr.a -lm -o $@

build/sanitize-%: $(TEST_INPUTS) $(SOURCES)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -O1 -g $(SANITIZE_$*) $(TESTS) $(SOURCES) -lm -o $@

build/fuzz-%: tests/c/fuzz/%.c $(TEST_INPUTS) $(SOURCES)
	@mkdir -p $(@D)
	clang $(STRICT) -O1 -g -fsanitize=fuzzer $(SANITIZE_address) $< $(FUZZED) -lm -o $@

build/test-aarch64: $(TEST_INPUTS) $(SOURCES)
	@mkdir -p $(@D)
	aarch64-linux-gnu-gcc $(TEST_FLAGS) $(CFLAGS) -DQEMU_USER -static $(TESTS) $(SOURCES) -lm -o $@

clean:
	$(RM) -r build dist pymr/_native/*.so .venv*/.built $(VENV)/.built
