/* SQL compares text byte for byte, and so would silently miss the partner of 'a ' or of a UUID in
 * capitals. As `join` does, we ask where a looser reading of two files' keys matches more rows. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* Call it once the scans are staged. */
void spellings_check(Tree *tree);
