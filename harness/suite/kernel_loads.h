/* The micro-benchmarks: each runs one kernel on the fixture, and has plain code check the outcome.
 */
#pragma once

#include "harness/suite/kernel_fixture.h"

/* Ends with one that has no name. */
extern const KernelBench kernel_benches[];
