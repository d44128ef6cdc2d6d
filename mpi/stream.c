#include "stream.h"

#include "deadlock.h"

#include <errno.h>
#include <string.h>

struct sender {
    const struct stream *stream;
    MPI_Request requests[PIECES_IN_FLIGHT];
    size_t piece_count;
};

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request from one call to the next. */
static int send_piece(void *context, const void *bytes, size_t size) {
    struct sender *sender = context;
    const struct stream *stream = sender->stream;
    int length = (int)size;
    if (stream->is_broadcast) {
        MPI_Bcast(&length, 1, MPI_INT, stream->peer, stream->channel);
        if (length) MPI_Bcast((void *)bytes, length, MPI_BYTE, stream->peer, stream->channel);
        return 0;
    }
    const size_t slot = sender->piece_count++ % PIECES_IN_FLIGHT;
    if (sender->piece_count > PIECES_IN_FLIGHT) ferry__await(stream->mpi, &sender->requests[slot], stream->peer);
    MPI_Isend(memcpy(stream->mpi->outgoing[slot], bytes, size), length, MPI_BYTE, stream->peer, stream->tag,
              stream->channel, &sender->requests[slot]);
    return 0;
}

ferry_status ferry__stream_send(const struct stream *stream, ferry_status status, struct cargo cargo,
                                const ferry_options *options) {
    struct sender sender = {.stream = stream};
    if (status == FERRY_OK)
        status = ferry_save_stream(send_piece, &sender, cargo.root, cargo.count, cargo.type, options);
    const struct rank_status outcome = ferry__rank_status_of(status);
    send_piece(&sender, "", 0);
    send_piece(&sender, &outcome, (size_t)ferry__rank_status_bytes(&outcome));
    const size_t in_flight = sender.piece_count < PIECES_IN_FLIGHT ? sender.piece_count : PIECES_IN_FLIGHT;
    for (size_t i = 0; i < in_flight; i++) ferry__await(stream->mpi, &sender.requests[i], stream->peer);
    return status;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

bool ferry__stream_has_arrived(const struct stream *stream) {
    int has_arrived;
    MPI_Iprobe(stream->peer, stream->tag, stream->channel, &has_arrived, MPI_STATUS_IGNORE);
    return has_arrived;
}

/* Returns the piece's size. */
static size_t next_piece(struct stream *stream, void *bytes, size_t room) {
    int length;
    if (stream->is_broadcast) {
        MPI_Bcast(&length, 1, MPI_INT, stream->peer, stream->channel);
        void *place = (size_t)length <= room ? bytes : stream->mpi->discarded;
        if (length) MPI_Bcast(place, length, MPI_BYTE, stream->peer, stream->channel);
    } else {
        MPI_Status status;
        MPI_Recv(bytes, (int)room, MPI_BYTE, stream->peer, stream->tag, stream->channel, &status);
        MPI_Get_count(&status, MPI_BYTE, &length);
        stream->peer = status.MPI_SOURCE;
        stream->tag = status.MPI_TAG;
    }
    stream->has_ended |= length == 0;
    return (size_t)length;
}

static int receive_piece(void *stream, void *bytes, size_t size) {
    return next_piece(stream, bytes, size) == size ? 0 : ENODATA;
}

ferry_status ferry__stream_receive(struct stream *stream, void **root, size_t *count, const ferry_type *type,
                                   const ferry_options *options) {
    const ferry_status status = ferry_load_stream(receive_piece, stream, root, count, type, options);
    while (!stream->has_ended) next_piece(stream, stream->mpi->discarded, sizeof stream->mpi->discarded);
    struct rank_status outcome = {0};
    next_piece(stream, &outcome, sizeof outcome);
    stream->is_peer_in_ring = outcome.is_in_ring;
    if (outcome.status == FERRY_OK) return status;
    ferry__mpi_drop(root, count);
    return ferry__rank_status_heard(&outcome, stream->peer);
}
