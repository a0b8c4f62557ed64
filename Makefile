# Each target first installs what it needs, and says so.

.PHONY: demo test examples test-numpy lint bench soak fuzz check-install check-platforms check-sycl setup

ALL := --all-features
NO_LLVM := --no-default-features --features dlpack,faer,nalgebra,safetensors,sprs
PYTHON_TOOLS := target/python/bin
C_SOURCES := examples/kernels/attention.c examples/kernels/opencl_runtime.c tests/fixtures/gpu_runtime.c \
	tests/fixtures/format_1.c tests/fixtures/format_1/imports.c \
	tests/fixtures/workers.c tests/platforms/bcryptprimitives.c tests/platforms/foreign.c

demo: setup
	@cp Cargo.lock examples/demo
	cargo run --manifest-path examples/demo/Cargo.toml --target-dir target --example demo

test: setup examples test-numpy
	scripts/setup.sh gdb linux-perf
	cargo test --workspace $(ALL)
	cargo test --workspace $(ALL) --test random
	cargo test $(NO_LLVM)
	cargo test --no-default-features --test borrows

# Each example asserts its own result.
examples: setup
	set -e; for name in tosa_add stages packed_args sparse_add flat_attention conjugate_gradient decode; do \
		cargo run --quiet $(ALL) --example $$name; \
	done
	set -e; folder=$$(mktemp -d); trap 'rm -r "$$folder"' EXIT; \
	cargo run --quiet $(ALL) --example sddmm -- "$$folder/sddmm.so"; \
	cargo run --quiet $(NO_LLVM) --example sddmm_deployed -- "$$folder/sddmm.so"

test-numpy: $(PYTHON_TOOLS)/ruff
	cargo build $(NO_LLVM) --example numpy_bridge --target-dir target
	$(PYTHON_TOOLS)/python tests/numpy/test_dlpack.py target/debug/examples/libnumpy_bridge.so

# Debian's NumPy is too old for DLPack 1.
$(PYTHON_TOOLS)/ruff: tests/numpy/requirements.txt
	python3 -c 'import ensurepip' 2>/dev/null || scripts/setup.sh python3-venv
	python3 -m venv target/python
	$(PYTHON_TOOLS)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

lint: fuzz/Cargo.toml $(PYTHON_TOOLS)/ruff
	scripts/setup.sh shellcheck cppcheck opencl-c-headers
	cargo fmt --all --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	rustfmt --check --edition 2024 scripts/install/*.rs tests/borrows/*.rs benches/bound/build.rs \
		examples/shipped/*.rs examples/shipped/*/*.rs tests/fixtures/bindings/*.rs tests/fixtures/bindings/*/*.rs \
		tests/fixtures/format_2/package/build.rs tests/fixtures/format_2/package/src/main.rs tests/platforms/suite.rs
	cargo clippy --workspace --all-targets $(ALL) -- -D warnings
	cargo clippy --all-targets $(NO_LLVM) -- -D warnings
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc --workspace --no-deps --lib $(ALL)
	MLIR_SYS_220_PREFIX=/nowhere RUSTDOCFLAGS='-Dwarnings --cfg docsrs' cargo doc --no-deps --lib $(NO_LLVM)
	grep -q method.load_verified $${CARGO_TARGET_DIR:-target}/doc/mlir_memref/struct.Compiled.html
	set -e; for feature in '' dlpack faer nalgebra safetensors; do \
		MLIR_SYS_220_PREFIX=/nowhere cargo clippy --no-default-features --features "$$feature" -- -D warnings; \
	done
	$(PYTHON_TOOLS)/ruff check --no-cache --config tests/numpy/ruff.toml tests/numpy scripts/math-coefficients.py
	$(PYTHON_TOOLS)/ruff format --no-cache --check --config tests/numpy/ruff.toml tests/numpy scripts/math-coefficients.py
	shellcheck scripts/*.sh .ci/run
	cppcheck --quiet --error-exitcode=1 --enable=warning,style examples/kernels/attention.cpp
	for source in $(C_SOURCES); do cc -Wall -Wextra -Werror -fanalyzer -c -o /dev/null $$source || exit 1; done

bench: setup
	cargo bench --bench call --bench growth --bench memory --bench kernels --bench pipelines --bench tooling

# These modules cover descriptors, ownership, failure and host functions. valgrind takes too long
# over the many compiles of the rest.
soak:
	scripts/setup.sh valgrind
	cargo test $(ALL) --release --test soak
	RANDOM_SEED=$${RANDOM_SEED:-1000} RANDOM_COUNT=$${RANDOM_COUNT:-20000} \
		cargo test $(ALL) --release --test random
	cargo test $(ALL) --test it --test no_llvm \
		--config "target.'cfg(unix)'.runner = 'scripts/valgrind.sh'" \
		-- --test-threads=1 calls:: descriptors:: packed:: host_functions:: format_1::format_1 released_format_ --skip sparse_calls::

FUZZ_TARGETS ?= literal manifest matrix_market signature
FUZZ_SECONDS ?= 60

# An input that fails is saved in fuzz/artifacts. Sanitizers would need a nightly compiler, and the
# parsers have no `unsafe` for them to watch.
fuzz: fuzz/Cargo.toml
	cargo fuzz --version 2>/dev/null || cargo install --locked cargo-fuzz
	set -e; for name in $(FUZZ_TARGETS); do \
		mkdir -p fuzz/corpus/$$name; \
		cargo fuzz run --dev --sanitizer none --target-dir target/fuzz \
			$$name fuzz/corpus/$$name fuzz/seeds/$$name -- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1; \
	done

fuzz/Cargo.toml: fuzz/Cargo.in.toml Cargo.lock
	cp Cargo.lock fuzz
	cp fuzz/Cargo.in.toml $@

check-install: setup
	scripts/check-install.sh

# PARTS can name some of: mac windows aarch64 aarch64-jit
check-platforms: setup
	scripts/check-platforms.sh $(PARTS)

check-sycl: setup
	scripts/check-sycl.sh

setup:
	@scripts/setup.sh
