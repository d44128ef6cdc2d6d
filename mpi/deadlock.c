#include "deadlock.h"

#include <stdlib.h>

/* A shorter wait takes no part, so that a program without a deadlock hardly ever sends a probe. */
#define LONG_WAIT_SECONDS 1e-3
/* One probe may come back by way of a wait that has just ended. */
enum { PROBES_THAT_PROVE = 2 };

struct probe {
    uint64_t origin, serial;
};

struct peer {
    /* A rank that is busy elsewhere takes no probes, so at most one is on its way to each. */
    struct probe probe;
    MPI_Request request;
    uint64_t relayed_serial; /* of the newest probe that started at that rank */
};

struct deadlock_detector {
    uint64_t serial;
    struct peer peers[];
};

ferry_status ferry__deadlock_open(ferry_mpi *mpi) {
    mpi->detector = calloc(1, sizeof *mpi->detector + (size_t)mpi->size * sizeof(struct peer));
    if (!mpi->detector) return ferry_set_error(FERRY_NO_MEMORY, "out of host memory");
    for (int rank = 0; rank < mpi->size; rank++) mpi->detector->peers[rank].request = MPI_REQUEST_NULL;
    return FERRY_OK;
}

static bool take_probe(const ferry_mpi *mpi, struct probe *probe) {
    int has_arrived;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, mpi->probes, &has_arrived, &status);
    if (has_arrived) MPI_Recv(probe, sizeof *probe, MPI_BYTE, status.MPI_SOURCE, 0, mpi->probes, MPI_STATUS_IGNORE);
    return has_arrived;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request. */
void ferry__deadlock_drain(ferry_mpi *mpi) {
    struct probe stale;
    for (int rank = 0; mpi->detector && rank < mpi->size; rank++)
        while (!has_finished(&mpi->detector->peers[rank].request)) take_probe(mpi, &stale);
    MPI_Request barrier;
    MPI_Ibarrier(mpi->probes, &barrier);
    while (!has_finished(&barrier)) take_probe(mpi, &stale);
}

static void send_probe(const ferry_mpi *mpi, struct probe probe, int to) {
    if (to == MPI_PROC_NULL) return;
    const int first = to == MPI_ANY_SOURCE ? 0 : to, end = to == MPI_ANY_SOURCE ? mpi->size : to + 1;
    for (int rank = first; rank < end; rank++) {
        struct peer *peer = &mpi->detector->peers[rank];
        if (rank == mpi->rank || !has_finished(&peer->request)) continue;
        peer->probe = probe;
        MPI_Issend(&peer->probe, sizeof probe, MPI_BYTE, rank, 0, mpi->probes, &peer->request);
    }
}

struct wait ferry__wait_start(ferry_mpi *mpi) {
    return (struct wait){mpi, .start = MPI_Wtime(), .first_serial = mpi->detector->serial + 1};
}

void ferry__wait_relay(struct wait *wait, int rank, int other_rank) {
    const ferry_mpi *mpi = wait->mpi;
    struct probe probe;
    if (!wait->is_long) {
        /* Probes that arrived earlier may be meant for another wait. */
        wait->is_long = MPI_Wtime() - wait->start > LONG_WAIT_SECONDS;
        while (wait->is_long && take_probe(mpi, &probe)) continue;
        return;
    }
    if (!take_probe(mpi, &probe)) return;
    struct peer *origin = &mpi->detector->peers[probe.origin];
    if (probe.serial <= origin->relayed_serial) return;
    origin->relayed_serial = probe.serial;
    if (probe.origin == (uint64_t)mpi->rank) {
        wait->returned_probes += probe.serial >= wait->first_serial;
        return;
    }
    send_probe(mpi, probe, rank);
    send_probe(mpi, probe, other_rank);
}

bool ferry__wait_is_deadlocked(struct wait *wait, int rank) {
    ferry__wait_relay(wait, rank, MPI_PROC_NULL);
    const double now = MPI_Wtime();
    if (wait->is_long && now >= wait->next_probe) {
        send_probe(wait->mpi, (struct probe){(uint64_t)wait->mpi->rank, ++wait->mpi->detector->serial}, rank);
        wait->next_probe = now + (now - wait->start) / 4;
    }
    return wait->returned_probes >= PROBES_THAT_PROVE;
}

void ferry__await(ferry_mpi *mpi, MPI_Request *request, int rank) {
    if (has_finished(request)) return;
    for (struct wait wait = ferry__wait_start(mpi); !has_finished(request);)
        ferry__wait_relay(&wait, rank, MPI_PROC_NULL);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
