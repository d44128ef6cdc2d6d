/* A group's state. This library uses only libferry's public header. */
#ifndef FERRY_MPI_GROUP_H
#define FERRY_MPI_GROUP_H

#include <ferry_mpi.h>
#include <stdbool.h>

enum { PIECES_IN_FLIGHT = 4 };

struct ferry_mpi {
    /* Separate channels, so that a wildcard on the first matches nothing else. */
    MPI_Comm pairs, replies, rings, probes, together;
    int rank, size, local_rank, threads;
    bool allows_threads; /* MPI was started with MPI_THREAD_FUNNELED or above */
    char device[24];
    struct deadlock_detector *detector;
    /* Copies of the pieces on their way, so that the next are packed meanwhile. */
    _Alignas(16) char outgoing[PIECES_IN_FLIGHT][FERRY_LARGEST_PIECE];
    char discarded[FERRY_LARGEST_PIECE]; /* takes the rest of a graph that was refused, also when memory has run out */
};

/* The caller's options, with this library's defaults. */
ferry_options ferry__mpi_settle(const ferry_mpi *mpi, const ferry_options *options);

ferry_status ferry__mpi_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What a call leaves before it starts, and after a failure. Both may be NULL. */
void ferry__mpi_clear(void **root, size_t *count);
void ferry__mpi_drop(void **root, size_t *count);

#endif
