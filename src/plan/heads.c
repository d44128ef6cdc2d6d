/* The heads of objects with one pointer would be a quarter of their host memory, so the plan's pieces stand in for them
 * in the shape log. Other objects keep their heads, which are faster to check. */
#include "plan/placer.h"

static uint64_t head_for(const struct piece *first, size_t count) {
    return make_head((uintptr_t)first, (unsigned)count, HEAD_PIECES);
}

/* A few lists that are walked side by side have short tasks, whose pieces follow each other. They share a head. */
static void log_pieces(struct placer *placer, const struct piece *first, size_t count) {
    struct shape_writer *shape = &placer->walker->shape;
    const uint64_t last = shape->heads == placer->after_logged ? shape->heads[-1] : 0;
    const struct piece *last_first = (const struct piece *)(last >> ADDRESS_SHIFT);
    if (last && last_first + head_kind(last) == first && head_kind(last) + count <= HEAD_PIECES_LIMIT)
        shape->heads[-1] = head_for(last_first, head_kind(last) + count);
    else
        *shape->heads++ = head_for(first, count);
    placer->after_logged = shape->heads;
}

void ferry__shorten_log(struct placer *placer, struct log_mark mark, struct pieces pieces) {
    struct walker *walker = placer->walker;
    const size_t count = (size_t)(pieces.end - pieces.first), heads = (size_t)(walker->shape.heads - mark.heads);
    if (walker->shape.page_turns != mark.page_turns || count > HEAD_PIECES_LIMIT ||
        (size_t)(walker->hash_next - mark.hashes) >= 2 * heads)
        return;
    uint64_t singles[HEAD_PIECES_LIMIT];
    if ((size_t)(ferry__expand_head(head_for(pieces.first, count), singles) - singles) != heads ||
        memcmp(singles, mark.heads, heads * sizeof *singles) != 0)
        return;
    walker->shape.heads = mark.heads;
    log_pieces(placer, pieces.first, count);
}
