/* Routes the rows of modelled tables. */
#pragma once

#include "mpi/predict/prediction.h"

/* Fills in an open prediction, with its copies. */
void modelled_route_all(Prediction *prediction);
