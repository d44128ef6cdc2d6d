/* Ranks whose exchanges form a ring or a line agree on one result, though each knows only its two neighbours. */
#ifndef FERRY_MPI_RING_H
#define FERRY_MPI_RING_H

#include "rank_status.h"

/* After a graph whose outcome has `is_in_ring`, its sender says whether it will agree with the receiver. Both calls
 * only start the message. */
void ferry__ring_confirm(ferry_mpi *mpi, int next, const bool *is_linked, MPI_Request *request);
void ferry__ring_expect_confirmation(ferry_mpi *mpi, int previous, bool *is_linked, MPI_Request *request);

/* All ranks of a ring or a line call it, and all get FERRY_OK or none. A missing neighbour is MPI_PROC_NULL. */
ferry_status ferry__ring_agree(ferry_mpi *mpi, int previous, int next, ferry_status mine);

#endif
