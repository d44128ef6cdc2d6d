/* In each round a rank tells both neighbours the failure that it knows of, and introduces them to each other. So the
 * distance doubles, and news has gone round after log2(ranks) rounds. */
#include "ring.h"

#include "deadlock.h"

#include <limits.h>

/* These are the tags of news too. */
enum side { PREVIOUS, NEXT, SIDES };
enum { CONFIRMATION_TAG = SIDES };

struct news {
    int neighbour; /* the sender's, on the far side */
    int culprit;   /* the lowest rank that failed by itself; then one that only heard of a failure; else INT_MAX */
    struct rank_status outcome;
};

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request. */
static void swap_news(ferry_mpi *mpi, int neighbours[SIDES], struct news *known) {
    struct news told[SIDES], heard[SIDES];
    MPI_Request sends[SIDES], receives[SIDES];
    const int bytes = (int)offsetof(struct news, outcome) + ferry__rank_status_bytes(&known->outcome);
    /* In a small ring both neighbours may be one rank, so the tag says which way a message goes. */
    for (int side = 0; side < SIDES; side++) {
        told[side] = *known;
        told[side].neighbour = neighbours[!side];
        MPI_Isend(&told[side], bytes, MPI_BYTE, neighbours[side], side, mpi->rings, &sends[side]);
        MPI_Irecv(&heard[side], sizeof *heard, MPI_BYTE, neighbours[side], !side, mpi->rings, &receives[side]);
    }
    for (struct wait wait = ferry__wait_start(mpi);;) {
        int awaited[SIDES];
        for (int side = 0; side < SIDES; side++)
            awaited[side] =
                has_finished(&receives[side]) && has_finished(&sends[side]) ? MPI_PROC_NULL : neighbours[side];
        if (awaited[PREVIOUS] == MPI_PROC_NULL && awaited[NEXT] == MPI_PROC_NULL) break;
        ferry__wait_relay(&wait, awaited[PREVIOUS], awaited[NEXT]);
    }
    for (int side = 0; side < SIDES; side++) {
        if (neighbours[side] == MPI_PROC_NULL) continue;
        neighbours[side] = heard[side].neighbour;
        if (heard[side].culprit < known->culprit) *known = heard[side];
    }
}

void ferry__ring_confirm(ferry_mpi *mpi, int next, const bool *is_linked, MPI_Request *request) {
    MPI_Isend(is_linked, sizeof *is_linked, MPI_BYTE, next, CONFIRMATION_TAG, mpi->rings, request);
}

void ferry__ring_expect_confirmation(ferry_mpi *mpi, int previous, bool *is_linked, MPI_Request *request) {
    MPI_Irecv(is_linked, sizeof *is_linked, MPI_BYTE, previous, CONFIRMATION_TAG, mpi->rings, request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

ferry_status ferry__ring_agree(ferry_mpi *mpi, int previous, int next, ferry_status mine) {
    const int culprit = mine == FERRY_OK ? INT_MAX : mine == FERRY_PEER_FAILED ? mpi->size + mpi->rank : mpi->rank;
    struct news known = {.culprit = culprit, .outcome = ferry__rank_status_of(mine)};
    int neighbours[SIDES] = {previous, next};
    for (long distance = 1; distance < mpi->size; distance *= 2) swap_news(mpi, neighbours, &known);
    if (mine != FERRY_OK || known.culprit == INT_MAX) return mine;
    /* The message of a rank that only heard of the failure names its cause already. */
    if (known.culprit >= mpi->size) return ferry_set_error(FERRY_PEER_FAILED, known.outcome.message);
    return ferry__rank_status_heard(&known.outcome, known.culprit);
}
