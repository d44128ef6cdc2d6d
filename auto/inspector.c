/* What libferry may ask of this library. See ferry_inspector.h. */
#include "describe/describe.h"
#include "describe/entries.h"
#include "memory/allocator.h"
#include "memory/heap.h"
#include "types/fields.h"

/* A program refers to this, so that a linker with --as-needed keeps the library. */
FERRY_API const char ferry_auto_linked_ = 1;

static ferry_memory_state find_allocation(uintptr_t address, ferry_extent *extent) {
    const size_t bytes = small_allocation_at(address);
    if (LIKELY(bytes != NO_ALLOCATION)) {
        *extent = (ferry_extent){address, bytes};
        return FERRY_MEMORY_LIVE;
    }
    ferry_extent found;
    if (ferry__heap_find(address, &found)) {
        if (found.start) *extent = found;
        return found.start ? FERRY_MEMORY_LIVE : FERRY_MEMORY_UNKNOWN;
    }
    /* Memory that went back to the system may be somebody's mapping by now. */
    const bool is_freed =
        ferry__heap_was_near(address) && (ferry__allocator_owns(address) || !ferry__is_readable(address));
    return is_freed ? FERRY_MEMORY_FREED : FERRY_MEMORY_UNKNOWN;
}

static void prefetch_allocations(const void *objects, size_t count, size_t size) {
    const uintptr_t first = (uintptr_t)objects;
    const size_t room = count == 1 ? small_allocation_at(first) : count * size;
    const uintptr_t end = first + (room == NO_ALLOCATION ? 0 : min_size(room, count * size));
    for (uintptr_t at = first; at + WORD <= end; at += WORD) {
        const uintptr_t word = load_word(at);
        struct leaf *leaf = word & ~(ADDRESS_LIMIT - 16) ? NULL : leaf_of(word);
        if (leaf) __builtin_prefetch(mark_of(leaf, word));
    }
}

static int divide_allocation(const void *block, const ferry_extent *parts, size_t count) {
    return ferry__heap_divide((uintptr_t)block, parts, count);
}

/* A type that libferry has asked about. A plain one has no function, and is known by its name's address. */
struct known_type {
    const struct known_type *next;
    ferry_type type;
    Dwarf_Die die; /* zeros if it has no debug information */
    const ferry_field *fields;
    size_t field_count;
};

static _Atomic(const struct known_type *) known_types;

static const struct known_type *find_known(const ferry_type *type) {
    const struct known_type *known = known_types;
    while (known && (known->type.describe != type->describe || (!type->describe && known->type.name != type->name)))
        known = known->next;
    return known;
}

static bool find_die(const ferry_type *type, Dwarf_Die *die) {
    const void *context;
    describer *run = type->describe ? ferry__entry_describer(type->describe, &context) : NULL;
    for (int certainty = CERTAIN; run && certainty < POOL; certainty++)
        if (run == ferry__describers[certainty]) return (*die = ((const struct layout *)context)->die).addr;
    if (type->describe && ferry__described_type(type->describe, die)) return true;
    for (const struct layout *layout = ferry__layouts(); layout; layout = layout->next)
        if (layout->type.name == type->name && layout->type.describe == type->describe)
            return (*die = layout->die).addr;
    return false;
}

static void learn_type(void *context) {
    const ferry_type *type = context;
    if (find_known(type)) return;
    struct known_type *known = ferry__keep(sizeof *known);
    *known = (struct known_type){.next = known_types, .type = *type};
    Dwarf_Die die;
    if (find_die(type, &die)) {
        known->die = die;
        known->fields = ferry__list_fields(die, &known->field_count);
    }
    known_types = known;
}

static const struct known_type *known_type_of(const ferry_type *type) {
    if (!find_known(type))
        ferry__with_reader(learn_type, &(ferry_type){type->size, type->alignment, type->describe, type->name});
    return find_known(type);
}

static const ferry_field *fields(const ferry_type *type, size_t *count) {
    const struct known_type *known = known_type_of(type);
    *count = known ? known->field_count : 0;
    return known ? known->fields : NULL;
}

struct naming {
    Dwarf_Die type;
    size_t offset, room;
    char *name;
    bool is_named;
};

static void write_name(void *context) {
    struct naming *naming = context;
    naming->is_named = ferry__name_field(naming->type, naming->offset, naming->name, naming->room);
}

static int name_field(const ferry_type *type, size_t offset, char *name, size_t room) {
    const struct known_type *known = known_type_of(type);
    if (!known || !known->die.addr || room == 0) return 0;
    struct naming naming = {known->die, offset, room, name, false};
    return ferry__with_reader(write_name, &naming) && naming.is_named;
}

static int is_automatic(const ferry_type *type) {
    for (const struct layout *layout = ferry__layouts(); layout && !type->describe; layout = layout->next)
        if (layout->type.name == type->name) return 1;
    if (!type->describe) return 0;
    const void *context;
    describer *run = ferry__entry_describer(type->describe, &context);
    for (int certainty = CERTAIN; certainty < CERTAINTIES; certainty++)
        if (run == ferry__describers[certainty]) return 1;
    return run == ferry__describe_opaque_block || ferry__is_block_type(type);
}

__attribute__((constructor)) static void install(void) {
    static const ferry_inspector inspector = {
        sizeof inspector, find_allocation, divide_allocation,        fields,
        name_field,       is_automatic,    ferry__explain_reference, ferry__explain_fault};
    /* Only a libferry that is newer than this library refuses. It then makes no checks of its own with it. */
    (void)!ferry_set_inspector(&inspector);
    ferry_set_allocation_prefetcher(prefetch_allocations);
}
