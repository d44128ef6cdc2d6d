/* Chunks finish in no order, but only long copies fill the wire. So the ring mirrors device memory: chunk n can only
 * lie in the ring's slot n modulo its size, and neighbours go in one copy. While the wire is busy more of them gather.
 *
 *     slot     0    1    2    3    4    5    6    7
 *     chunk    8    9    10   3    -    5    14   15
 *              packed, go     on the    being  packed
 *              as one copy    wire      packed
 *
 * The CPU device needs no ring, since its chunks are packed in place. */
#include "pack/early.h"

#include <stdlib.h>

enum {
    LONG_RUN = 8, /* chunks that are worth a copy while the wire is busy */
    ROUNDS_IN_FLIGHT = 2,
    GATHERED_SHARE = 16, /* of the ring, before an idle wire is started */
    DEVICE_SHARE = 32 /* unused memory is risked only while all copies together take less than this part of a device */
};

/* A slot is free, or holds a chunk's place with its stage. One that is on the wire also has its round's mark. */
enum { FREE, PACKING, PACKED, ON_WIRE, IS_WANTED = 16 };
_Static_assert(ON_WIRE + DEVICE_MARKS <= IS_WANTED, "the stage lies under the flag");

struct early_state {
    struct ring_loan loan;
    struct early_upload *early;
    struct packer packer;
    struct transfer transfers[MAX_SEGMENTS];
    struct ring ring;
    size_t ring_chunks, oldest_round, next_round;
    ferry_status status;
    _Alignas(CACHE_LINE) atomic_int packers;
    atomic_size_t packed; /* chunks in that stage, or all that were packed in place */
    _Alignas(CACHE_LINE) _Atomic uint64_t slots[MAX_RING_CHUNKS];
};

static unsigned stage_of(uint64_t slot) { return slot % IS_WANTED; }
static uint64_t place_of(uint64_t slot) { return slot / CHUNK * CHUNK; }

static void note_sent(const struct early_upload *early, uint64_t place) {
    atomic_fetch_or(&plan_chunk(early->move->plan, place)->kinds, CHUNK_IS_SENT);
}

static bool pack_into_ring(struct early_state *state, uint64_t place, int worker) {
    const size_t number = chunk_number(state->early->move->plan, place) % state->ring_chunks;
    _Atomic uint64_t *slot = &state->slots[number];
    uint64_t found = FREE;
    if (!atomic_compare_exchange_strong(slot, &found, place | PACKING)) {
        if (stage_of(found) == PACKED) atomic_compare_exchange_strong(slot, &found, found | IS_WANTED);
        return false;
    }
    ferry__fill_ring(&state->transfers[place_segment(place)], state->ring.bytes + number * CHUNK, place_offset(place),
                     place_offset(place) + CHUNK, worker);
    atomic_fetch_add(&state->packed, 1);
    atomic_store(slot, place | PACKED);
    return true;
}

/* A chunk's pointers may lead into any segment that exists. */
static bool send(struct early_sender *sender, uint64_t place, int worker) {
    struct early_upload *early = (struct early_upload *)sender;
    const size_t allocated = atomic_load(&early->allocated_segments);
    if (allocated == 0 || allocated != atomic_load(&sender->sized_segments)) return false;
    struct early_state *state = early->state;
    atomic_fetch_add(&state->packers, 1);
    bool is_sent = !atomic_load(&sender->is_over);
    if (is_sent && state->ring.bytes) {
        is_sent = pack_into_ring(state, place, worker);
    } else if (is_sent) {
        const struct transfer *transfer = &state->transfers[place_segment(place)];
        const size_t offset = place_offset(place);
        transfer->work(transfer->context, (char *)(transfer->base + offset), offset, offset + CHUNK, worker);
        note_sent(early, place);
        atomic_fetch_add(&state->packed, 1);
    }
    atomic_fetch_sub(&state->packers, 1);
    return is_sent;
}

static void free_passed_slots(struct early_state *state, struct device *device) {
    for (bool passed = true; state->oldest_round != state->next_round && state->status == FERRY_OK;) {
        const size_t mark = state->oldest_round % DEVICE_MARKS;
        state->status = device->operations->has_passed(device, mark, &passed);
        if (!passed) return;
        state->oldest_round++;
        for (_Atomic uint64_t *slot = state->slots; slot < state->slots + state->ring_chunks; slot++)
            if (stage_of(atomic_load_explicit(slot, memory_order_relaxed)) == ON_WIRE + mark)
                atomic_store_explicit(slot, FREE, memory_order_release);
    }
}

static void send_run(struct early_state *state, struct device *device, size_t first, size_t count) {
    const uint64_t place = place_of(atomic_load(&state->slots[first]));
    struct traffic *traffic = state->early->move->scope->traffic;
    state->status = device->operations->send(device, segment_address(state->early->segments, place),
                                             state->ring.bytes + first * CHUNK, count * CHUNK);
    traffic->transfers++;
    traffic->bytes_up += count * CHUNK;
    atomic_fetch_sub(&state->packed, count);
    for (size_t i = 0; i < count; i++) {
        atomic_store_explicit(&state->slots[first + i], ON_WIRE + state->next_round % DEVICE_MARKS,
                              memory_order_relaxed);
        note_sent(state->early, place + i * CHUNK);
    }
}

/* Sends each run of packed neighbours that has `shortest` chunks, or a slot that is wanted. Returns whether any had. */
static bool send_runs(struct early_state *state, struct device *device, size_t shortest) {
    bool has_sent = false;
    for (size_t first = 0, count; first < state->ring_chunks && state->status == FERRY_OK;
         first += max_size(count, 1)) {
        const uint64_t place = place_of(atomic_load(&state->slots[first]));
        bool is_wanted = false;
        for (count = 0; first + count < state->ring_chunks; count++) {
            const uint64_t slot = atomic_load(&state->slots[first + count]);
            if (stage_of(slot) != PACKED || place_of(slot) != place + count * CHUNK) break;
            is_wanted |= slot & IS_WANTED;
        }
        if (count < shortest && !is_wanted) continue;
        send_run(state, device, first, count);
        has_sent = true;
    }
    return has_sent;
}

/* The ring is locked. Short runs go only when the wire has nothing better to do. */
static void move_ring(struct early_state *state, struct device *device) {
    free_passed_slots(state, device);
    const size_t in_flight = state->next_round - state->oldest_round;
    if (in_flight == ROUNDS_IN_FLIGHT) return;
    bool has_sent = send_runs(state, device, LONG_RUN);
    for (size_t shortest = LONG_RUN / 2; shortest && !has_sent && !in_flight; shortest /= 2)
        has_sent = send_runs(state, device, shortest);
    if (has_sent && state->status == FERRY_OK)
        state->status = device->operations->mark(device, state->next_round++ % DEVICE_MARKS);
}

/* What is in the ring but not on the wire is packed again after the walk. */
static void return_ring(struct ring_loan *loan, struct device *device) {
    struct early_state *state = (struct early_state *)loan;
    atomic_store(&state->early->sender.is_over, true);
    for (unsigned rounds = 0; atomic_load(&state->packers);) ferry__spin_pause(&rounds);
    const ferry_status drained = device->operations->drain(device);
    if (state->status == FERRY_OK) state->status = drained;
}

static bool add_state(struct early_upload *early) {
    const struct device_scope *scope = early->move->scope;
    struct early_state *state = early->state = aligned_alloc(_Alignof(struct early_state), sizeof *state);
    if (!state) return false;
    memset(state, 0, sizeof *state);
    state->early = early;
    state->loan.end = return_ring;
    ferry__packer_start(&state->packer, early->move);
    if (!scope->device->is_gpu) return true;
    if (!ferry__ring_borrow(scope->device, &scope->saved, &state->loan, &state->ring)) return false;
    state->ring_chunks = min_size(state->ring.size / CHUNK, MAX_RING_CHUNKS);
    return true;
}

static bool add_segment(struct early_upload *early, size_t number) {
    const struct device_scope *scope = early->move->scope;
    if ((!early->state && !add_state(early)) ||
        ferry__segments_add(early->segments, scope->device, &scope->saved, early->sender.segment_bytes[number],
                            MIN_ALIGNMENT) != FERRY_OK)
        return false;
    early->state->transfers[number] = ferry__packer_add_segment(&early->state->packer, number);
    atomic_store(&early->allocated_segments, number + 1);
    return true;
}

static void serve(struct early_sender *sender) {
    struct early_upload *early = (struct early_upload *)sender;
    struct device *device = early->move->scope->device;
    while (early->segments->count < atomic_load(&sender->sized_segments) && !atomic_load(&sender->is_over))
        if (!add_segment(early, early->segments->count)) atomic_store(&sender->is_over, true);
    struct early_state *state = early->state;
    if (!state || !state->ring.bytes ||
        (state->oldest_round == state->next_round &&
         atomic_load(&state->packed) < state->ring_chunks / GATHERED_SHARE) ||
        !ferry__ring_try_lock(device, &state->loan))
        return;
    move_ring(state, device);
    if (state->status != FERRY_OK) atomic_store(&sender->is_over, true);
    ferry__ring_return(device);
}

void ferry__early_start(struct early_upload *early, const struct move *move, struct segments *segments) {
    const struct device *device = move->scope->device;
    const size_t share = device->memory_bytes / DEVICE_SHARE, taken = atomic_load(&device->taken_bytes);
    *early = (struct early_upload){
        {.send = send, .serve = serve, .budget = share - min_size(taken, share), .uses_queue = device->is_gpu},
        .move = move,
        .segments = segments};
}

bool ferry__early_end(struct early_upload *early) {
    struct early_state *state = early->state;
    const struct device_scope *scope = early->move->scope;
    if (!state) return false;
    if (state->ring.bytes) {
        if (ferry__ring_try_lock(scope->device, &state->loan)) {
            send_runs(state, scope->device, 1);
            ferry__ring_return(scope->device);
        }
        ferry__ring_end_loan(scope->device, &state->loan);
    } else {
        scope->traffic->transfers += state->packed > 0;
        scope->traffic->bytes_up += state->packed * CHUNK;
    }
    const bool has_arrived = state->status == FERRY_OK;
    free(state);
    early->state = NULL;
    return has_arrived;
}
