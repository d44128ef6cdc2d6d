/* Deadlock detection by edge chasing. A rank sends a probe to the rank that it waits for, and each waiting rank relays
 * it to those that it waits for in turn. If the probe comes back, the waits form a cycle. */
#ifndef FERRY_MPI_DEADLOCK_H
#define FERRY_MPI_DEADLOCK_H

#include "group.h"

/* One wait of this rank, which polls. */
struct wait {
    ferry_mpi *mpi;
    double start, next_probe; /* in seconds */
    bool is_long;
    uint64_t first_serial; /* of this wait's own probes */
    int returned_probes;
};

/* Sets `mpi->detector`, which the caller frees. */
ferry_status ferry__deadlock_open(ferry_mpi *mpi);
/* All ranks call it, after which no probe is on its way. */
void ferry__deadlock_drain(ferry_mpi *mpi);

struct wait ferry__wait_start(ferry_mpi *mpi);

/* A wait calls one of these each time that it has polled in vain, with the ranks that it waits for. MPI_PROC_NULL is
 * none, and MPI_ANY_SOURCE all. Only the second sends probes of its own. */
void ferry__wait_relay(struct wait *wait, int rank, int other_rank);
bool ferry__wait_is_deadlocked(struct wait *wait, int rank);

/* As MPI_Wait, for a request that `rank` completes. */
void ferry__await(ferry_mpi *mpi, MPI_Request *request, int rank);

static inline bool has_finished(MPI_Request *request) {
    int is_complete;
    MPI_Test(request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

#endif
