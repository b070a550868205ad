MPICC ?= mpicc
CFLAGS ?= -O3 -g
CXXFLAGS ?= -O2 -g
BUILD ?= build

# What the code needs stays out of CFLAGS, which belongs to whoever builds it.
WARNINGS = -Wall -Wextra -Wconversion
PROJECT_CFLAGS = -std=c11 -fopenmp -I. -D_GNU_SOURCE $(WARNINGS) -MMD -MP
LIBRARIES = -fopenmp -lhwloc -lpapi -lbenchmark -lstdc++ -ljansson -lcsv -lz -lm -lpthread

SOURCES = $(filter-out harness/main.c,$(wildcard kernels/*.c mpi/*.c mpi/*/*.c datasets/*.c harness/*.c harness/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(patsubst %.cc,$(BUILD)/%.o,$(wildcard harness/*.cc))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
TEST_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

# kernels/loops.c is compiled once more for each instruction set; the program picks at run time.
ifneq ($(and $(wildcard kernels/loops.c),$(filter x86_64%,$(shell $(MPICC) -dumpmachine))),)
VECTOR_OBJECTS = $(BUILD)/kernels/loops_avx2.o $(BUILD)/kernels/loops_avx512.o
endif
VECTOR_FLAGS_avx2 = -mavx2 -mbmi2 -mpopcnt
VECTOR_FLAGS_avx512 = $(VECTOR_FLAGS_avx2) -mavx512f -mavx512dq -mavx512vl -mavx512bw

all: $(BUILD)/skewbench
unit-tests: $(UNIT_TESTS)

$(BUILD)/skewbench: $(BUILD)/harness/main.o $(OBJECTS) $(VECTOR_OBJECTS)
	$(MPICC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/%.o $(TEST_SUPPORT) $(OBJECTS) $(VECTOR_OBJECTS)
	$(MPICC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(MPICC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(VECTOR_OBJECTS): $(BUILD)/kernels/loops_%.o: kernels/loops.c
	@mkdir -p $(@D)
	$(MPICC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(VECTOR_FLAGS_$*) -DLOOPS_TARGET_$* -c -o $@ $<

$(BUILD)/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -I. $(WARNINGS) -MMD -MP $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
.PHONY: all unit-tests clean
