/* Calls between two ranks. The receiver answers each graph with its own outcome. */
#include "deadlock.h"
#include "exchange.h"
#include "ring.h"

enum partner { TO_OTHER, FROM_OTHER, TO_ANY_RANK, FROM_ANY_RANK };

static ferry_status check_partner(const char *call, const ferry_mpi *mpi, enum partner partner, int rank, int tag) {
    if (!mpi) return ferry__mpi_refuse("%s: the group is NULL", call);
    const bool is_source = partner == FROM_OTHER || partner == FROM_ANY_RANK;
    int *largest_tag, has_limit;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&largest_tag, &has_limit);
    if (!(is_source && tag == MPI_ANY_TAG) && (tag < 0 || (has_limit && tag > *largest_tag)))
        return ferry__mpi_refuse("%s: %d is not a valid tag", call, tag);
    if (rank == MPI_PROC_NULL || (is_source && rank == MPI_ANY_SOURCE)) return FERRY_OK;
    if (rank < 0 || rank >= mpi->size)
        return ferry__mpi_refuse("%s: there is no rank %d among %d", call, rank, mpi->size);
    if (rank == mpi->rank && (partner == TO_OTHER || partner == FROM_OTHER))
        return ferry__mpi_refuse("%s: rank %d would wait for itself. Use ferry_mpi_exchange", call, rank);
    return FERRY_OK;
}

ferry_status ferry_mpi_send(ferry_mpi *mpi, const void *root, size_t count, const ferry_type *type, int to, int tag,
                            const ferry_options *options) {
    ferry_status status = check_partner("ferry_mpi_send", mpi, TO_OTHER, to, tag);
    if (status != FERRY_OK || to == MPI_PROC_NULL) return status;
    const ferry_options settled = ferry__mpi_settle(mpi, options);
    struct stream stream = {mpi, mpi->pairs, .peer = to, .tag = tag};
    status = ferry__stream_send(&stream, FERRY_OK, (struct cargo){root, count, type}, &settled);
    struct rank_status reply;
    MPI_Request request;
    MPI_Irecv(&reply, sizeof reply, MPI_BYTE, to, tag, mpi->replies, &request);
    ferry__await(mpi, &request, to);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): the line above waits. */
    return status != FERRY_OK ? status : ferry__rank_status_heard(&reply, to);
}

ferry_status ferry_mpi_receive(ferry_mpi *mpi, void **root, size_t *count, const ferry_type *type, int from, int tag,
                               MPI_Status *status, const ferry_options *options) {
    ferry__mpi_clear(root, count);
    ferry_status result = check_partner("ferry_mpi_receive", mpi, FROM_OTHER, from, tag);
    if (result != FERRY_OK) return result;
    struct stream stream = {mpi, mpi->pairs, .peer = from, .tag = tag};
    if (from == MPI_PROC_NULL) {
        MPI_Recv(NULL, 0, MPI_BYTE, from, tag, mpi->pairs, status ? status : MPI_STATUS_IGNORE);
        return FERRY_OK;
    }
    const ferry_options settled = ferry__mpi_settle(mpi, options);
    for (struct wait wait = ferry__wait_start(mpi); !ferry__stream_has_arrived(&stream);)
        ferry__wait_relay(&wait, from, MPI_PROC_NULL);
    result = ferry__stream_receive(&stream, root, count, type, &settled);
    const struct rank_status reply = ferry__rank_status_of(result);
    MPI_Send(&reply, ferry__rank_status_bytes(&reply), MPI_BYTE, stream.peer, stream.tag, mpi->replies);
    if (stream.is_peer_in_ring) {
        MPI_Request request;
        ferry__ring_expect_confirmation(mpi, stream.peer, &(bool){false}, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it starts above. */
    }
    if (status && status != MPI_STATUS_IGNORE) *status = (MPI_Status){.MPI_SOURCE = stream.peer, .MPI_TAG = stream.tag};
    return result;
}

ferry_status ferry_mpi_exchange(ferry_mpi *mpi, const void *sent, size_t sent_count, int to, void **root, size_t *count,
                                int from, const ferry_type *type, int tag, const ferry_options *options) {
    ferry__mpi_clear(root, count);
    ferry_status status = check_partner("ferry_mpi_exchange", mpi, TO_ANY_RANK, to, tag);
    if (status == FERRY_OK) status = check_partner("ferry_mpi_exchange", mpi, FROM_ANY_RANK, from, tag);
    if (status != FERRY_OK) return status;
    const ferry_options settled = ferry__mpi_settle(mpi, options);
    return ferry__exchange(mpi, (struct cargo){sent, sent_count, type}, to, root, count, from, tag, &settled);
}
