/* ferry_mpi: moves any described C structure between MPI ranks. Link with -lferry_mpi -lferry.
 *
 * A graph is sent as an image (see ferry.h), in pieces, so it may be of any size. The receiver checks its types as a
 * load does. What arrives is one block of host memory: free it with ferry_unload(). If the receiver's `count` is NULL,
 * exactly one root object must arrive.
 *
 * A call that fails on one rank fails on all that take part, and none of them gets any data. That rank returns its own
 * status, and the others FERRY_PEER_FAILED with that rank's message. The group stays usable. Only a NULL group, or a
 * wrong rank or tag, is not reported to the other ranks. After ferry_mpi_open, a failure of MPI itself ends the job.
 *
 * A group is used by one thread at a time, and MPI is called only on that thread. The calls use more threads for
 * packing only if MPI was started with MPI_THREAD_FUNNELED or above. Use MPI_THREAD_SERIALIZED if several of your
 * threads take turns. */
#ifndef FERRY_MPI_H
#define FERRY_MPI_H

#include <ferry.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A group of ranks that move graphs between them. */
typedef struct ferry_mpi ferry_mpi;

/* Collective: all ranks of `communicator` call these, between MPI_Init and MPI_Finalize. The group has the same rank
 * numbers, and its messages never mix with the caller's own. On any status but FERRY_OK, `*mpi` is NULL.
 * ferry_mpi_close ignores NULL. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_open(ferry_mpi **mpi, MPI_Comm communicator);
FERRY_API void ferry_mpi_close(ferry_mpi *mpi);

/* This rank's number among the group's ranks on its machine. */
FERRY_API int ferry_mpi_local_rank(const ferry_mpi *mpi);

/* This rank's GPU for cudaSetDevice, or -1 if there is none. A machine's GPUs go to its ranks round-robin. */
FERRY_API int ferry_mpi_gpu(const ferry_mpi *mpi);

/* The same for options.device: "cuda:N", or else "cpu". The text lives as long as the group. */
FERRY_API const char *ferry_mpi_device(ferry_mpi *mpi);

/* This rank's share of its machine's cores, at least 1. With MPI_THREAD_FUNNELED, the calls here use that many
 * threads by default. */
FERRY_API int ferry_mpi_threads(const ferry_mpi *mpi);

/* ---- Between two ranks ---- */

/* Returns when the graph has arrived, as MPI_Ssend does. Ranks that send to each other use ferry_mpi_exchange. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_send(ferry_mpi *mpi, const void *root, size_t count,
                                                     const ferry_type *type, int to, int tag,
                                                     const ferry_options *options);

/* `from` may be MPI_ANY_SOURCE, and `tag` MPI_ANY_TAG. `status` gets the source and the tag, unless it is NULL. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_receive(ferry_mpi *mpi, void **root, size_t *count,
                                                        const ferry_type *type, int from, int tag, MPI_Status *status,
                                                        const ferry_options *options);

/* Sends one graph and receives another, as MPI_Sendrecv does. The other rank may call this too, or send and receive in
 * either order. Ranks whose exchanges form a ring or a chain finish together: if one transfer fails, the call fails on
 * all of them. Where one of these exchanges can start only after another has returned, as on a rank that makes two,
 * the ring is cut, and each part finishes by itself. That does not cover a wait in an MPI call of the caller's own.
 * The call makes a packed copy of the graph that it sends. In all three calls, MPI_PROC_NULL transfers nothing. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_exchange(ferry_mpi *mpi, const void *sent, size_t sent_count, int to,
                                                         void **root, size_t *count, int from, const ferry_type *type,
                                                         int tag, const ferry_options *options);

/* ---- Collective calls: all ranks make them together ---- */

/* Rank `from` sends the `*count` objects at `*root`; its arguments do not change. All other ranks receive into them. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_broadcast(ferry_mpi *mpi, void **root, size_t *count,
                                                          const ferry_type *type, int from,
                                                          const ferry_options *options);

/* Splits the `total` objects at `all` among the ranks, in order: rank r gets `counts[r]` of them, or an even share if
 * `counts` is NULL. These three arguments are read only on rank `from`, which gets a copy of its share too.
 * Each share includes all that its objects reach. FERRY_ROOT is the share's first object. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_scatter(ferry_mpi *mpi, const void *all, size_t total,
                                                        const size_t *counts, void **root, size_t *count,
                                                        const ferry_type *type, int from, const ferry_options *options);

/* One rank's graph, after ferry_mpi_gather. */
typedef struct ferry_mpi_part {
    void *root;
    size_t count;
} ferry_mpi_part;

/* Rank `to` gets a copy of each rank's graph, its own too, in `parts`: an array with an entry for each rank. It frees
 * each part's root with ferry_unload(). The other ranks ignore `parts`. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_mpi_gather(ferry_mpi *mpi, const void *root, size_t count,
                                                       ferry_mpi_part *parts, const ferry_type *type, int to,
                                                       const ferry_options *options);

#ifdef __cplusplus
}
#endif

#endif
