/* Checks an edge and says it: the general path behind every statement. */
#include "base/readable.h"
#include "describe/walker.h"

void ferry__hand_over(struct walker *walker) {
    struct statement *end = walker->next;
    walker->next = walker->statements;
    if (has_stopped(walker->walk)) return;
    if (walker->placer)
        walker->walk->consumer->settle(walker);
    else
        ferry__log_statements(walker, walker->statements, end);
}

void ferry__say_slowly(struct walker *walker, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    if (walker->hash_next == walker->hash_end) ferry__shape_turn_page(walker);
    if (walker->hash_next == walker->hash_end)
        ferry__shape_differs(walker, slot, info);
    else
        say_with_room(walker, (struct statement){slot, first, bytes, info}, false);
}

bool ferry__edge_measure(struct walker *walker, struct edge *edge, long long count, bool is_signed) {
    size_t bytes;
    if (count < 0 && is_signed) {
        ferry__walk_refuse(walker, edge, "negative count %lld", count);
    } else if (__builtin_mul_overflow((size_t)count, edge->size, &bytes) || bytes >= ADDRESS_LIMIT) {
        ferry__walk_refuse(walker, edge, "count %llu is too large: elements of %zu bytes overflow the address space%s",
                           (unsigned long long)count, edge->size,
                           count < 0 ? ". It may be a negative number that was made unsigned" : "");
    } else if (edge->first >= ADDRESS_LIMIT || edge->first + bytes >= ADDRESS_LIMIT - 1) {
        ferry__walk_refuse(walker, edge, "%#jx is not a valid address for %zu bytes. Check that the pointer was set",
                           (uintmax_t)edge->first, bytes);
    } else {
        edge->count = (size_t)count;
        return true;
    }
    return false;
}

static bool is_readable(struct walker *walker, const struct edge *edge) {
    _Atomic uint64_t *word = &walker->probed[probed_bit(edge->first) / 64];
    const uint64_t bit = UINT64_C(1) << probed_bit(edge->first) % 64;
    if (atomic_load_explicit(word, memory_order_relaxed) & bit) return true;
    const char *why = ferry__why_unreadable(edge->first);
    if (!why) {
        atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
    } else if ((edge->direction & GOES_UP && !edge->is_irregular) || edge->described || edge->table) {
        ferry__walk_refuse_as(walker, FERRY_BAD_POINTER, edge, "%#jx %s", (uintmax_t)edge->first, why);
        return false;
    } else if (edge->direction) {
        spin_lock(&walker->walk->locked);
        walker->walk->result->unreadable = edge->first;
        spin_unlock(&walker->walk->locked);
    }
    return true;
}

/* One object may be shorter than its type, and says so later. */
static size_t certain_bytes(const struct edge *edge) {
    return edge->described && edge->count == 1 ? 1 : edge->count * edge->size;
}

static bool is_in_allocation(struct walker *walker, const struct edge *edge) {
    ferry_extent extent;
    const ferry_memory_state state = walker->walk->inspector->find_allocation(edge->first, &extent);
    if (state == FERRY_MEMORY_UNKNOWN) return true;
    const size_t room = state == FERRY_MEMORY_LIVE ? extent.start + extent.bytes - edge->first : 0;
    if (state == FERRY_MEMORY_FREED)
        ferry__walk_refuse_as(walker, FERRY_BAD_POINTER, edge, "it points to memory that was freed");
    else if (certain_bytes(edge) > room)
        ferry__walk_refuse(walker, edge, "the count %zu runs past its allocation, which has room for %zu", edge->count,
                           room / edge->size);
    return certain_bytes(edge) <= room;
}

static bool is_inside_fence(struct walker *walker, const struct edge *edge) {
    struct fence *fence = walker->walk->fence;
    const size_t bytes = edge->count * edge->size;
    if (fence->holds(fence, edge->first, bytes)) return true;
    /* A description reads its object before it gives a smaller size, so the rest must at least be readable. */
    if (certain_bytes(edge) < bytes && fence->holds(fence, edge->first, 1) &&
        ((edge->first ^ (edge->first + bytes - 1)) < WINDOW || !ferry__why_unreadable(edge->first + bytes - 1)))
        return true;
    if (!atomic_exchange(&fence->is_crossed, true)) fence->slot = edge->kind == EDGE_ROOT ? 0 : edge->slot;
    ferry__walk_stop(walker);
    return false;
}

bool ferry__edge_screen(struct walker *walker, const struct edge *edge) {
    const struct walk *walk = walker->walk;
    if ((!walk->fence || is_inside_fence(walker, edge)) &&
        (!walk->inspector || edge->site->flags & FERRY_SITE_AUTOMATIC_ || is_in_allocation(walker, edge)) &&
        is_readable(walker, edge))
        return true;
    ferry__walker_escape(walker);
    return false;
}

bool ferry__edge_admit(struct walker *walker, const struct edge *edge, size_t alignment) {
    if (alignment > MAX_ALIGNMENT || (alignment & (alignment - 1))) {
        ferry__walk_refuse(walker, edge, "alignment %zu is not a power of two up to %zu", alignment,
                           (size_t)MAX_ALIGNMENT);
        return false;
    }
    struct walk *walk = walker->walk;
    if (edge->count * edge->size > walk->graph->device_bytes) {
        ferry__walk_refuse_as(walker, FERRY_NO_DEVICE_MEMORY, edge,
                              "%zu elements of %zu bytes are more than the device's memory of %zu bytes. Check the "
                              "count, or upload a part at a time",
                              edge->count, edge->size, walk->graph->device_bytes);
    }
    if (has_stopped(walk)) {
        if (walk->distrusts || walk->fence) ferry__walker_escape(walker);
        return false;
    }
    if (walk->lists_aligned_blocks && alignment > MIN_ALIGNMENT && edge->first) {
        ferry__walk_remember(walker, &walk->result->anchors, &(struct anchor){edge->first, alignment},
                             sizeof(struct anchor));
    }
    walker->alignment = max_size(walker->alignment, alignment);
    if (walker->observer && !walker->observer->see(walker->observer, walker, edge)) return false;
    return !edge->first || !edge->count || edge->kind == EDGE_MEMBER || ferry__edge_screen(walker, edge);
}

bool ferry__edge_prepare(struct walker *walker, struct edge *edge, long long count, const ferry_type *type) {
    if (!type || type->size == 0) {
        ferry__walk_refuse(walker, edge, "the type is NULL, or is declared but has no FERRY_DESCRIBE in that file");
        return false;
    }
    edge->size = type->size;
    edge->described = type->describe ? type : NULL;
    edge->type_name = type->name;
    /* Nothing is read through a pointer to nothing, so it may hold any bits. */
    if (count == 0 && edge->first >= ADDRESS_LIMIT - WINDOW) {
        edge->first = 0;
        edge->role = ROLE_HOST_ONLY;
    }
    if (edge->first && !ferry__edge_measure(walker, edge, count, edge->site->flags & FERRY_SITE_SIGNED_)) {
        if (walker->walk->distrusts || walker->walk->fence) ferry__walker_escape(walker);
        return false;
    }
    return ferry__edge_admit(walker, edge, edge->first ? type->alignment : 1);
}

void ferry__edge_say(struct walker *walker, const struct edge *edge, uint64_t more_info) {
    const uintptr_t slot = edge->kind == EDGE_POINTER || edge->kind == EDGE_ROW ? edge->slot : 0;
    if (!edge->first) {
        say(walker, null_pointer(slot, edge->role));
        return;
    }
    const unsigned kind = edge->described && edge->count ? kind_of(walker, edge->described, edge->direction) : 0;
    const enum content content = edge->described || edge->table ? CONTENT_ANY : content_of(edge->site->flags);
    const uint64_t info =
        make_info(SAID_BLOCK, slot ? edge->role : ROLE_OWNER, RUN_DATA | edge->direction, content, kind);
    say(walker, (struct statement){slot, edge->first, edge->count * edge->size,
                                   info | (kind && edge->count == 1 ? INFO_SINGLE : 0) | more_info});
}

void ferry__edge_follow(struct walker *walker, struct edge *edge, long long count, const ferry_type *type) {
    if (ferry__edge_prepare(walker, edge, count, type)) ferry__edge_say(walker, edge, 0);
}

static void note_type(struct type_table *table, const ferry_type *type) {
    if (is_automatic_type(type)) atomic_store(&table->has_automatic, true);
    size_t largest = atomic_load(&table->largest);
    while (largest < type->size && !atomic_compare_exchange_weak(&table->largest, &largest, type->size)) continue;
}

/* Types are told apart by their function, since a root's type is a copy. */
unsigned ferry__kind_slow(struct walker *walker, const ferry_type *type) {
    struct type_table *table = walker->walk->types;
    for (size_t tries = 0, slot = type_slot(type); tries < TYPE_SLOTS; tries++, slot = (slot + 1) % TYPE_SLOTS) {
        if (slot < FIRST_TYPE_SLOT) continue;
        const ferry_type *known = atomic_load(&table->types[slot]);
        if (!known) {
            ferry_type *kept = ferry__arena_take(&table->arena, sizeof *kept);
            if (!kept) {
                ferry__walk_no_memory(walker);
                return 0;
            }
            *kept = *type;
            note_type(table, type);
            if (atomic_compare_exchange_strong(&table->types[slot], &known, kept)) known = kept;
        }
        if (is_same_type(known, type)) return (unsigned)slot << 2;
    }
    ferry__fault(walker->walk->fault, FERRY_BAD_DESCRIPTION, 0,
                 "the graph has more than %d described types, which is the limit", TYPE_SLOTS - FIRST_TYPE_SLOT);
    ferry__walk_stop(walker);
    return 0;
}
