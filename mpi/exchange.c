/* An exchange makes two transfers, and then agrees on the outcome with the ring of exchanges that they link it to.
 *
 * MPI_Sendrecv waits only for its partners, so a correct program may start one exchange of a ring only after another
 * has returned. The ring is then deadlocked. The rank that waits for the late exchange finds that out, and cuts the
 * ring there: it agrees with the part that has started, which can then return, and makes its other transfer later. */
#include "exchange.h"

#include "deadlock.h"
#include "ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A copy of a piece that is on its way. */
struct parcel {
    struct parcel *next;
    MPI_Request request;
    char bytes[];
};

struct outbox {
    MPI_Comm channel;
    int to, tag;
    bool is_in_ring;
    struct parcel *parcels;
    struct rank_status outcome;
    MPI_Request ending[2];
};

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request from one function to the next. */
static int post_piece(void *context, const void *bytes, size_t size) {
    struct outbox *outbox = context;
    struct parcel *parcel = malloc(sizeof *parcel + size);
    if (!parcel) return ENOMEM;
    parcel->next = outbox->parcels;
    outbox->parcels = parcel;
    MPI_Isend(memcpy(parcel->bytes, bytes, size), (int)size, MPI_BYTE, outbox->to, outbox->tag, outbox->channel,
              &parcel->request);
    return 0;
}

/* As ferry__stream_send, but it waits for nobody. */
static void post(struct outbox *outbox, struct cargo cargo, const ferry_options *options) {
    if (outbox->to != MPI_PROC_NULL)
        outbox->outcome =
            ferry__rank_status_of(ferry_save_stream(post_piece, outbox, cargo.root, cargo.count, cargo.type, options));
    outbox->outcome.is_in_ring = outbox->is_in_ring;
    MPI_Isend(NULL, 0, MPI_BYTE, outbox->to, outbox->tag, outbox->channel, &outbox->ending[0]);
    MPI_Isend(&outbox->outcome, ferry__rank_status_bytes(&outbox->outcome), MPI_BYTE, outbox->to, outbox->tag,
              outbox->channel, &outbox->ending[1]);
}

static void await_delivery(struct outbox *outbox) {
    MPI_Waitall(2, outbox->ending, MPI_STATUSES_IGNORE);
    while (outbox->parcels) {
        struct parcel *parcel = outbox->parcels;
        MPI_Wait(&parcel->request, MPI_STATUS_IGNORE);
        outbox->parcels = parcel->next;
        free(parcel);
    }
}

struct exchange {
    ferry_mpi *mpi;
    struct outbox outbox;
    struct stream stream;
    ferry_status status;
    bool will_agree;
    /* A link is two exchanges that will agree. The receiver offers it in its reply, and the sender confirms it. */
    bool has_sent, has_received, is_next_linked, is_previous_linked;
    struct rank_status their_reply, own_reply;
    MPI_Request their_reply_request, own_reply_request, their_confirmation, own_confirmation;
};

static void confirm(struct exchange *exchange, bool is_linked) {
    exchange->is_next_linked = is_linked;
    ferry__ring_confirm(exchange->mpi, exchange->outbox.to, &exchange->is_next_linked, &exchange->own_confirmation);
}

static void finish_sending(struct exchange *exchange) {
    exchange->has_sent = true;
    if (exchange->status == FERRY_OK)
        exchange->status = ferry__rank_status_heard(&exchange->their_reply, exchange->outbox.to);
    if (exchange->will_agree) confirm(exchange, exchange->their_reply.is_in_ring);
}

static void receive(struct exchange *exchange, void **root, size_t *count, const ferry_type *type,
                    const ferry_options *options) {
    struct stream *stream = &exchange->stream;
    const struct rank_status before = ferry__rank_status_of(exchange->status);
    const ferry_status status = ferry__stream_receive(stream, root, count, type, options);
    /* The first failure wins, but this rank's own comes before one that it only heard of. */
    const bool is_news = status != FERRY_OK && (before.status == FERRY_OK ||
                                                (before.status == FERRY_PEER_FAILED && status != FERRY_PEER_FAILED));
    exchange->own_reply = ferry__rank_status_of(status);
    if (is_news)
        exchange->status = status;
    else if (before.status != FERRY_OK)
        ferry_set_error(before.status, before.message);
    /* With no agreement to come, only the reply can tell the sender that its graph will be dropped. */
    if (exchange->outbox.is_in_ring && !(exchange->will_agree && stream->is_peer_in_ring))
        exchange->own_reply = ferry__rank_status_of(exchange->status);
    exchange->own_reply.is_in_ring = exchange->will_agree;
    exchange->has_received = true;
    MPI_Isend(&exchange->own_reply, ferry__rank_status_bytes(&exchange->own_reply), MPI_BYTE, stream->peer,
              exchange->outbox.tag, exchange->mpi->replies, &exchange->own_reply_request);
    if (stream->is_peer_in_ring)
        ferry__ring_expect_confirmation(exchange->mpi, stream->peer, &exchange->is_previous_linked,
                                        &exchange->their_confirmation);
}

static void agree(struct exchange *exchange) {
    if (!exchange->has_sent) confirm(exchange, false);
    exchange->will_agree = false;
    exchange->status =
        ferry__ring_agree(exchange->mpi, exchange->is_previous_linked ? exchange->stream.peer : MPI_PROC_NULL,
                          exchange->is_next_linked ? exchange->outbox.to : MPI_PROC_NULL, exchange->status);
}

ferry_status ferry__exchange(ferry_mpi *mpi, struct cargo cargo, int to, void **root, size_t *count, int from, int tag,
                             const ferry_options *options) {
    /* Two ranks that swap graphs both learn how each transfer ended, and have nothing more to agree on. */
    struct exchange exchange = {.mpi = mpi,
                                .outbox = {.channel = mpi->pairs, .to = to, .tag = tag, .is_in_ring = to != from},
                                .stream = {mpi, mpi->pairs, .peer = from, .tag = tag},
                                .will_agree = to != from,
                                .has_received = from == MPI_PROC_NULL,
                                .own_reply_request = MPI_REQUEST_NULL,
                                .their_confirmation = MPI_REQUEST_NULL,
                                .own_confirmation = MPI_REQUEST_NULL};
    MPI_Irecv(&exchange.their_reply, sizeof exchange.their_reply, MPI_BYTE, to, tag, mpi->replies,
              &exchange.their_reply_request);
    post(&exchange.outbox, cargo, options);
    exchange.status = exchange.outbox.outcome.status;

    /* A partner may send and then receive, or the reverse, so neither transfer waits for the other. */
    for (struct wait wait = ferry__wait_start(mpi);;) {
        if (!exchange.has_sent && has_finished(&exchange.their_reply_request)) finish_sending(&exchange);
        if (!exchange.has_received && ferry__stream_has_arrived(&exchange.stream)) {
            receive(&exchange, root, count, cargo.type, options);
            wait = ferry__wait_start(mpi);
        }
        const bool is_confirmed = has_finished(&exchange.their_confirmation);
        if (exchange.has_sent && exchange.has_received && is_confirmed) break;
        const int receiver = exchange.has_sent ? MPI_PROC_NULL : to,
                  sender = exchange.has_received ? MPI_PROC_NULL : from;
        const bool holds_up_ring =
            exchange.will_agree && is_confirmed && (exchange.is_next_linked || exchange.is_previous_linked);
        if (!holds_up_ring)
            ferry__wait_relay(&wait, receiver, sender);
        else if (ferry__wait_is_deadlocked(&wait, exchange.has_sent ? sender : receiver))
            agree(&exchange);
    }
    if (exchange.will_agree) agree(&exchange);
    await_delivery(&exchange.outbox);
    MPI_Wait(&exchange.own_reply_request, MPI_STATUS_IGNORE);
    MPI_Wait(&exchange.own_confirmation, MPI_STATUS_IGNORE);
    if (exchange.status != FERRY_OK) ferry__mpi_drop(root, count);
    return exchange.status;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
