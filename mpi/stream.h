/* One graph on the wire: the pieces of its image, an empty piece, and the sender's outcome. The sender always sends the
 * last two, and the receiver always reads up to them, so that a failure on either side leaves nobody waiting. */
#ifndef FERRY_MPI_STREAM_H
#define FERRY_MPI_STREAM_H

#include "rank_status.h"

struct stream {
    ferry_mpi *mpi;
    MPI_Comm channel;
    int peer, tag;     /* a receiver's wildcards give way to the first message's */
    bool is_broadcast; /* from `peer` */
    bool has_ended, is_peer_in_ring;
};

/* What is sent. */
struct cargo {
    const void *root;
    size_t count;
    const ferry_type *type;
};

/* Sends the graph; or, if `status` is a failure already, only that. */
ferry_status ferry__stream_send(const struct stream *stream, ferry_status status, struct cargo cargo,
                                const ferry_options *options);

/* Whether the first piece is there, so that a receive will not wait for its sender to start. */
bool ferry__stream_has_arrived(const struct stream *stream);

/* FERRY_PEER_FAILED if the sender failed. */
ferry_status ferry__stream_receive(struct stream *stream, void **root, size_t *count, const ferry_type *type,
                                   const ferry_options *options);

#endif
