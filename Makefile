# `make` builds build/skewbench and downloads nothing. docs/install.md lists the variables.
VERSION := $(shell sed -n 's/^.define SKEWBENCH_VERSION "\(.*\)"/\1/p' include/skewbench.h)

MPICC ?= mpicc
CFLAGS ?= -O3 -g
CXXFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BUILD ?= build
PAPI ?= yes
DUCKDB_LIBRARY ?=
DUCKDB_FOLDER ?= build/duckdb

# What the code needs stays out of CFLAGS, which belongs to whoever builds it. Plans must come out
# the same on every rank, so arithmetic is never fused. The program and the library share their
# objects, and export only what include/skewbench.h declares.
WARNINGS = -Wall -Wextra -Wconversion
PROJECT_CPPFLAGS = -I. -I$(BUILD) -D_GNU_SOURCE $(if $(filter yes,$(PAPI)),,-DWITHOUT_PAPI)
PROJECT_CFLAGS = -std=c11 -fopenmp -ffp-contract=off -fPIC -fvisibility=hidden -ffunction-sections \
	$(WARNINGS) -MMD -MP
LIBRARIES = -fopenmp -lhwloc $(if $(filter yes,$(PAPI)),-lpapi) -lbenchmark -lstdc++ -ljansson \
	-lcsv -lz -lzstd -lutf8proc -lm -lpthread -ldl
COMPILE = $(MPICC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = $(MPICC) $(CFLAGS) $(LDFLAGS) $(if $(DUCKDB_RUNTIME),$(RUNTIME_PATH))

LAYERS = kernels mpi datasets harness
SOURCES = $(wildcard $(LAYERS:=/*.c) $(LAYERS:=/*/*.c) $(LAYERS:=/*/*/*.c) harness/run/*.cc)
OBJECTS = $(filter-out %/main.o,$(patsubst %,$(BUILD)/%.o,$(basename $(SOURCES)))) $(VECTOR_OBJECTS)
LIBRARY_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard library/*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))

# kernels/simd/loops.c is compiled once more for each instruction set; the program picks at run time.
ifneq ($(filter x86_64%,$(shell $(MPICC) -dumpmachine 2>/dev/null)),)
VECTOR_OBJECTS = $(BUILD)/kernels/simd/loops_avx2.o $(BUILD)/kernels/simd/loops_avx512.o
endif
VECTOR_FLAGS_avx2 = -mavx2 -mbmi2 -mpopcnt -mprfchw
VECTOR_FLAGS_avx512 = $(VECTOR_FLAGS_avx2) -mavx512f -mavx512dq -mavx512vl -mavx512bw

all: $(BUILD)/skewbench $(BUILD)/libskewbench.so $(BUILD)/libduckdb.so $(BUILD)/libstdc++.so.6
objects: $(OBJECTS) $(LIBRARY_OBJECTS) $(BUILD)/harness/cli/main.o
unit-tests: $(UNIT_TESTS) $(BUILD)/tests/unit/libduckdb.so $(BUILD)/tests/unit/libstdc++.so.6

$(BUILD)/skewbench: $(BUILD)/harness/cli/main.o $(OBJECTS)
	$(LINK) -rdynamic -o $@ $^ $(LIBRARIES) $(LDLIBS)

# The linker keeps only the functions that the library calls, so it needs none of LIBRARIES.
# library/recovery.c says why it wraps the allocator.
SONAME = libskewbench.so.$(VERSION)
$(BUILD)/libskewbench.so: $(LIBRARY_OBJECTS) $(filter $(addprefix $(BUILD)/,kernels/% mpi/%),$(OBJECTS))
	$(MPICC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--gc-sections,--version-script=library/exports.map \
		-Wl,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free -o $@ $^ -fopenmp -lm $(LDLIBS)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/%.o $(TEST_SUPPORT) $(OBJECTS)
	$(LINK) -o $@ $^ -lcmocka $(LIBRARIES) $(LDLIBS)

$(BUILD)/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/kernels/simd/loops_avx%.o: kernels/simd/loops.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(COMPILE) $(VECTOR_FLAGS_avx$*) -DLOOPS_TARGET_avx$* -c -o $@ $<

$(BUILD)/%.o: %.cc $(BUILD)/settings
	@mkdir -p $(@D)
	$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) -std=c++17 $(WARNINGS) -MMD -MP $(CXXFLAGS) -c -o $@ $<

# These files are rewritten only when their text changes, so that only then is anything rebuilt.
quoted = '$(subst ','\'',$1)'
c_string = "$(subst ",\",$(subst \,\\,$1))"
define update
@mkdir -p $(@D)
@printf '%s\n' $1 | cmp -s - $@ || printf '%s\n' $1 >$@
endef

COMPILER = $(shell $(MPICC) --version | head -n 1)
COMMIT = $(shell if [ -e .git ]; then git describe --always --dirty --abbrev=12; else cat COMMIT; fi 2>/dev/null)

$(BUILD)/settings: FORCE
	$(call update,$(call quoted,$(COMPILER) $(COMPILE) $(CXX) $(CXXFLAGS) $(LDFLAGS)))

$(BUILD)/harness/results/context/context.o: $(BUILD)/build_info.h
$(BUILD)/build_info.h: FORCE
	$(call update,'#define BUILD_VERSION "$(VERSION)"' \
		'#define BUILD_COMMIT "$(or $(COMMIT),unknown)"' \
		$(call quoted,#define BUILD_COMPILER $(call c_string,$(COMPILER))) \
		$(call quoted,#define BUILD_FLAGS $(call c_string,$(strip $(CPPFLAGS) $(CFLAGS)))))

# DuckDB's library is loaded at run time, from DUCKDB_LIBRARY or else from beside the program. All
# builds link to one download, and the links lead nowhere until `make libduckdb` has fetched it.
$(BUILD)/datasets/duckdb/library.o: $(BUILD)/duckdb_library.h
$(BUILD)/duckdb_library.h: FORCE
	$(call update,$(call quoted,#define DUCKDB_LIBRARY $(call c_string,$(DUCKDB_PATH))))
DUCKDB_PATH = $(if $(findstring /,$(DUCKDB_LIBRARY)),$(shell realpath -ms -- $(call quoted,$(DUCKDB_LIBRARY))),$(DUCKDB_LIBRARY))

$(BUILD)/libduckdb.so $(BUILD)/tests/unit/libduckdb.so: FORCE
	@mkdir -p $(@D)
	@link=$$(realpath -m --relative-to=$(@D) "$(DUCKDB_FOLDER)/libduckdb.so") && \
		{ [ "$$(readlink $@)" = "$$link" ] || ln -sfn "$$link" $@; }

# A DuckDB from conda needs the newer libstdc++ that lies beside it, and a process can load only
# one. The program finds a link to it, and so takes no other library from that folder.
DUCKDB_RUNTIME = $(if $(findstring /,$(DUCKDB_PATH)),$(shell harness/scripts/newer_runtime.sh $(call quoted,$(DUCKDB_PATH)) $(CXX)))
RUNTIME_PATH = -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib/skewbench'

$(BUILD)/libstdc++.so.6 $(BUILD)/tests/unit/libstdc++.so.6: FORCE
	@mkdir -p $(@D)
	@$(if $(DUCKDB_RUNTIME),ln -sfn $(call quoted,$(DUCKDB_RUNTIME)),rm -f) $@

libduckdb:
	harness/scripts/libduckdb.sh "$(DUCKDB_FOLDER)"

# Paths in skewbench.pc are relative to it, so an installed copy can be moved.
install-library: $(BUILD)/libskewbench.so
	install -D -m 644 include/skewbench.h "$(DESTDIR)$(PREFIX)/include/skewbench.h"
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libskewbench.so"
	sed 's/@VERSION@/$(VERSION)/' library/skewbench.pc.in >$(BUILD)/skewbench.pc
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/pkgconfig" $(BUILD)/skewbench.pc
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/skewbench/examples" examples/*

install: all install-library $(filter libduckdb,$(MAKECMDGOALS))
	install -D -m 755 $(BUILD)/skewbench "$(DESTDIR)$(PREFIX)/bin/skewbench"
	install -m 755 harness/scripts/emulate.sh "$(DESTDIR)$(PREFIX)/bin/skewbench-emulate"
	install -m 755 harness/scripts/versus.sh "$(DESTDIR)$(PREFIX)/bin/skewbench-versus"
	install -m 755 harness/scripts/accuracy.sh "$(DESTDIR)$(PREFIX)/bin/skewbench-accuracy"
	install -D -m 644 docs/skewbench.1 "$(DESTDIR)$(PREFIX)/share/man/man1/skewbench.1"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/skewbench" README.md CHANGELOG.md \
		harness/scripts/scaling.sbatch
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/skewbench/docs" docs/*.md
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/skewbench/results/reference" results/reference/*
	if [ -z "$(DUCKDB_LIBRARY)" ] && [ -e "$(DUCKDB_FOLDER)/libduckdb.so" ]; then \
		install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/skewbench" "$(DUCKDB_FOLDER)/libduckdb.so" \
			"$(DUCKDB_FOLDER)/LICENSE"; fi
	if [ -L $(BUILD)/libstdc++.so.6 ]; then mkdir -p "$(DESTDIR)$(PREFIX)/lib/skewbench" && \
		cp -P $(BUILD)/libstdc++.so.6 "$(DESTDIR)$(PREFIX)/lib/skewbench"; fi

RELEASE = skewbench-$(VERSION)
dist:
	rm -rf $(BUILD)/$(RELEASE)
	mkdir -p $(BUILD)/$(RELEASE)/results
	cp -R $(LAYERS) include library examples tests docs Makefile run.sh README.md CHANGELOG.md .clang-format .clang-tidy \
		$(BUILD)/$(RELEASE)
	cp -R results/reference $(BUILD)/$(RELEASE)/results
	echo '$(COMMIT)' >$(BUILD)/$(RELEASE)/COMMIT
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$(RELEASE).tar.gz $(RELEASE)
	rm -rf $(BUILD)/$(RELEASE)

# The same join in DuckDB, with the same count and checksum. DUCKDB_ARGS go to `generate` and `join`.
DUCKDB_ARGS ?= uniform --left-rows 64Mi --right-rows 16Mi
duckdb: all
	harness/scripts/duckdb.sh $(BUILD)/skewbench $(DUCKDB_ARGS)

# Feeds the parsers with libFuzzer, which comes with clang, for FUZZ_SECONDS each. An input that
# breaks one is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 60
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
fuzz:
	OMPI_CC=clang MPICH_CC=clang $(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz CXX=clang++ \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

run-fuzzers: $(FUZZERS)
	for fuzzer in $^; do mkdir -p $$fuzzer.corpus && $$fuzzer -max_total_time=$(FUZZ_SECONDS) \
		-timeout=20 -max_len=512 -len_control=0 -dict=tests/fuzz/words.dict \
		-artifact_prefix=$(BUILD)/ $$fuzzer.corpus || exit; done

$(FUZZERS): $(BUILD)/%: $(BUILD)/%.o $(BUILD)/tests/unit/support/transcript.o $(BUILD)/libskewbench.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/libskewbench.a: $(filter $(addprefix $(BUILD)/,kernels/% mpi/% datasets/% \
		harness/suite/sweep.o),$(OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

# Checks the model's network term on simulated hosts. It needs SimGrid's SMPI (libsimgrid-dev),
# which looks up `main` by name.
SIMULATED_HOSTS ?= 64
simulate:
	$(MAKE) $(BUILD)/smpi/tests/simulated/network BUILD=$(BUILD)/smpi MPICC=smpicc \
		CFLAGS='-O1 -fvisibility=default' CPPFLAGS=-DSMPI_NO_OVERRIDE_MALLOC
	tests/simulated/run.sh $(BUILD)/smpi/tests/simulated/network $(SIMULATED_HOSTS)

$(BUILD)/tests/simulated/network: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/simulated/*.c)) \
		$(filter $(addprefix $(BUILD)/,kernels/% mpi/% \
		harness/calibrate/links.o harness/results/samples.o),$(OBJECTS))
	$(LINK) -o $@ $^ -fopenmp -lutf8proc -lm

clean:
	rm -rf $(BUILD)

-include $(wildcard $(patsubst %.o,%.d,$(OBJECTS) $(LIBRARY_OBJECTS) $(TEST_SUPPORT) $(BUILD)/harness/cli/main.o) $(UNIT_TESTS:=.d) $(FUZZERS:=.d) \
	$(BUILD)/tests/simulated/*.d)
$(BUILD)/%.d: ;
.PHONY: all objects unit-tests install install-library dist libduckdb duckdb fuzz run-fuzzers simulate clean FORCE
