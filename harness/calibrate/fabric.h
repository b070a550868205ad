/* The congestion of a fabric (mpi/plan/cost/speeds.h) as a function of the hosts that use it. It
 * is measured on 2, 4, ... of a launch's hosts. Beyond those it grows as it typically does:
 *
 *   congestion(hosts) = the last measured one * typical(hosts) / typical(the last measured hosts)
 *   typical(hosts)    = sqrt(hosts / 6), between 1 and 4
 *
 * That curve and the uncertainties are fitted to published times of MPI_Alltoallv, which
 * docs/figures.md describes. */
#pragma once

#include "harness/results/machine_file.h"

/* The uncertainty of a network of which only the nominal rate is known. */
static const double UNMEASURED_NETWORK = 4.8;

double fabric_congestion(const Calibration *calibration, uint32_t hosts);
double fabric_uncertainty(const Calibration *calibration, uint32_t hosts);

/* Takes the seconds per byte of an even all-to-all on the hosts of each of the calibration's
 * points but the last. Its network, as measured on all hosts, is split into a link and their
 * congestion. */
void fabric_fit(Calibration *calibration, const double *two_way_seconds);
