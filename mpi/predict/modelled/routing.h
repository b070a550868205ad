/* Routes the rows of modelled tables. */
#pragma once

#include "mpi/predict/prediction.h"

/* Routes all rows into an open prediction, including their copies. */
void modelled_route_all(Prediction *prediction);
