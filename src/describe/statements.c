/* The functions behind the description macros, tables and views aside. Outside a walk they do nothing. */
#include "base/os.h"
#include "describe/walker.h"

/* A shifted base up to this far from its block keeps the distance on the device, and so is an ordinary pointer. */
#define NEAR_BASE (64 * KIB)
/* Tags live in bits that alignment keeps zero, or that no address uses. */
#define TAG_BITS (~(uint64_t)(ADDRESS_LIMIT - 1) | (WINDOW - 1))

static NOINLINE void say_any(const ferry_site *site, ferry_address slot, long long count, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, slot);
    ferry__edge_follow(walker, &edge, count, type);
}

static NOINLINE void say_any_array(const ferry_site *site, ferry_address slot, long long count, size_t size) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    if (walker->observer && walker->observer->see_array && first < QUICK_LIMIT &&
        ((size_t)count | size) < QUICK_COUNT) {
        const struct plain_array array = {
            (uintptr_t)slot, first, (size_t)count, size, site, direction_of(walker, site->flags & FERRY_SITE_CONST_)};
        walker->observer->see_array(walker->observer, walker, &array);
    } else {
        say_any(site, slot, count, &(const ferry_type){max_size(size, 1), site->alignment, NULL, NULL});
    }
}

/* What a block's direction adds to its info, by the walker's direction and whether the pointer leads to const. */
#define BY_DIRECTION(info)                                                                                           \
    {info(0), info(GOES_UP), info(GOES_UP), info(GOES_UP), info(GOES_DOWN), info(GOES_UP),   info(3), info(GOES_UP), \
     info(0), info(0),       info(GOES_UP), info(GOES_UP), info(GOES_DOWN), info(GOES_DOWN), info(3), info(3)}
#define OWNED_DATA(direction) (ROLE_OWNER << 3 | (RUN_DATA | (direction)) << 7)

ALWAYS_INLINE size_t direction_index(const struct walker *walker, unsigned site_flags) {
    return walker->direction * 2 + (site_flags & FERRY_SITE_CONST_);
}

ALWAYS_INLINE void say_plain(struct walker *walker, unsigned flags, uintptr_t slot, uintptr_t first, size_t bytes) {
    static const uint32_t infos[] = BY_DIRECTION(OWNED_DATA);
    say_block(walker,
              (struct statement){slot, first, bytes,
                                 infos[direction_index(walker, flags)] | make_info(0, 0, 0, content_of(flags), 0)});
}

ALWAYS_INLINE bool is_small_array(const struct walker *walker, const ferry_site *site, long long count, size_t size) {
    return ((size_t)count | size) < QUICK_COUNT && site->alignment <= walker->alignment;
}

static NOINLINE void say_unknown_array(const ferry_site *site, ferry_address slot, long long count, size_t size) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    if (!is_small_array(walker, site, count, size) ||
        !is_quick_block(walker, site->flags, first, (size_t)count * size)) {
        say_any_array(site, slot, count, size);
    } else {
        note_quick(walker, first);
        say_plain(walker, site->flags, (uintptr_t)slot, first, (size_t)count * size);
    }
}

/* These two run for most pointers. Each call in them is the last step, so they save no registers. */
void ferry_say_array(const ferry_site *site, ferry_address slot, long long count, size_t size) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    if (LIKELY(is_known_quick(walker, first) && is_small_array(walker, site, count, size) &&
               !(~site->flags & walker->screened)))
        say_plain(walker, site->flags, (uintptr_t)slot, first, (size_t)count * size);
    else if (!walker->quick_limit)
        say_any_array(site, slot, count, size);
    else if (!first)
        say(walker, null_pointer((uintptr_t)slot, ROLE_OWNER));
    else
        say_unknown_array(site, slot, count, size);
}

ALWAYS_INLINE struct known_site *known_site(struct walker *walker, const ferry_site *site) {
    return &walker->sites[(uintptr_t)site / sizeof *site % KNOWN_SITES];
}

/* All that a statement's info depends on, besides its type. It is never 0. */
ALWAYS_INLINE uint32_t site_key(const struct walker *walker, const ferry_site *site) {
    return site->flags * 8 + walker->direction + 1;
}

static NOINLINE void say_unknown_objects(const ferry_site *site, ferry_address slot, long long count,
                                         const ferry_type *type) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    if (!type || !type->describe || (((size_t)count - 1) | (type->size - 1)) >= QUICK_COUNT - 1 ||
        type->alignment > walker->alignment ||
        !is_quick_block(walker, site->flags, first, count == 1 ? 1 : (size_t)count * type->size)) {
        say_any(site, slot, count, type);
        return;
    }
    const unsigned direction = direction_of(walker, site->flags & FERRY_SITE_CONST_),
                   kind = kind_of(walker, type, direction);
    if (!kind) return;
    const uint64_t info = make_info(SAID_BLOCK, ROLE_OWNER, RUN_DATA | direction, 0, kind);
    note_quick(walker, first);
    if (count == 1 && !(~site->flags & walker->screened))
        *known_site(walker, site) =
            (struct known_site){type->describe, type->size, site_key(walker, site), (uint32_t)info | INFO_SINGLE};
    say_block(walker, (struct statement){(uintptr_t)slot, first, (size_t)count * type->size,
                                         info | (count == 1 ? INFO_SINGLE : 0)});
}

static NOINLINE void say_new_link(const ferry_site *site, struct walker *walker) {
    if (direction_of(walker, site->flags & FERRY_SITE_CONST_) != (walker->scouted_kind & DIRECTION_MASK) ||
        ~screen_quickly(walker, site->flags, load_word(walker->link), 1) & walker->screened)
        return;
    walker->link = 0;
    walker->link_site = ~site->flags & walker->screened ? NULL : site;
    walker->link_direction = walker->direction;
}

ALWAYS_INLINE void say_link(const ferry_site *site, struct walker *walker, long long count, const ferry_type *type) {
    if (UNLIKELY(count != 1 || !type || !is_same_type(type, &walker->scouted_type))) return;
    if (LIKELY(site == walker->link_site && walker->direction == walker->link_direction))
        walker->link = 0;
    else
        say_new_link(site, walker);
}

void ferry_say_objects(const ferry_site *site, ferry_address slot, long long count, const ferry_type *type) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    const struct known_site *known = known_site(walker, site);
    if (!first && LIKELY(walker->quick_limit)) {
        if (!walker->scouted_kind) say(walker, null_pointer((uintptr_t)slot, ROLE_OWNER));
    } else if (UNLIKELY((uintptr_t)slot == walker->link)) {
        say_link(site, walker, count, type);
    } else if (LIKELY(count == 1 && is_known_quick(walker, first) && known->key == site_key(walker, site) && type &&
                      type->describe == known->describe && type->size == known->size)) {
        say_block(walker, (struct statement){(uintptr_t)slot, first, known->size, known->info});
    } else {
        say_unknown_objects(site, slot, count, type);
    }
}

ALWAYS_INLINE size_t string_bytes(struct walker *walker, uintptr_t first) {
    const size_t room = WINDOW - first % WINDOW, length = strnlen((const char *)first, room);
    return 1 + (LIKELY(length < room) ? length : ferry__string_length(walker, first));
}

/* A string that is neither const nor marked may be a literal, so it comes back only if a kernel changes it. */
ALWAYS_INLINE enum content string_content(const struct walker *walker, const ferry_site *site) {
    return walker->direction == (GOES_UP | GOES_DOWN) && site->flags & FERRY_SITE_WRITABLE_ ? CONTENT_STRING
                                                                                            : CONTENT_INTEGERS;
}

static NOINLINE void say_any_string(const ferry_site *site, ferry_address slot) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, slot);
    struct observer *observer = walker->observer;
    const bool is_bounded = observer && observer->readable;
    size_t bytes = edge.first != 0;
    if (edge.first && edge.first < ADDRESS_LIMIT && !has_stopped(walker->walk)) {
        const size_t limit = is_bounded ? observer->readable(observer, edge.first) : ADDRESS_LIMIT;
        struct edge start = edge;
        start.count = start.size = 1;
        if (limit < ADDRESS_LIMIT || ferry__edge_screen(walker, &start))
            bytes += ferry__string_length(walker, edge.first);
    }
    if (observer)
        say_any_array(site, slot, (long long)bytes, 1);
    else if (ferry__edge_prepare(walker, &edge, (long long)bytes, &(const ferry_type){.size = 1, .alignment = 1}))
        ferry__edge_say(walker, &edge, make_info(0, 0, 0, string_content(walker, site), 0));
}

void ferry_say_string(const ferry_site *site, ferry_address slot) {
    struct walker *walker = ferry__current;
    const uintptr_t first = load_word((uintptr_t)slot);
    /* Its start is screened before it is read, and its end after that. */
    const bool may_read = is_quick_block(walker, site->flags, first, 1) && !walker->walk->distrusts;
    const size_t bytes = may_read ? string_bytes(walker, first) : 0;
    if (UNLIKELY(!may_read || ~screen_quickly(walker, site->flags, first, bytes) & walker->screened)) {
        say_any_string(site, slot);
        return;
    }
    walker->deep_slot = (uintptr_t)slot;
    const unsigned direction = direction_of(walker, site->flags & FERRY_SITE_CONST_);
    say_block(walker, (struct statement){(uintptr_t)slot, first, bytes,
                                         make_info(SAID_BLOCK, ROLE_OWNER, RUN_DATA | direction,
                                                   content_of(site->flags) | string_content(walker, site), 0)});
}

static NOINLINE bool admit_word(struct walker *walker, const ferry_site *site, ferry_address slot, enum role role) {
    const struct edge edge = {.kind = EDGE_WORD, .site = site, .slot = (uintptr_t)slot, .role = role};
    return ferry__edge_admit(walker, &edge, 1);
}

ALWAYS_INLINE void say_word(const ferry_site *site, ferry_address slot, enum role role) {
    struct walker *walker = current_walker();
    if (!walker) return;
    if (UNLIKELY(walker->observer) && !admit_word(walker, site, slot, role)) return;
    const uint64_t value = role < ROLE_DEVICE_ONLY ? load_word((uintptr_t)slot) : 0;
    say(walker, (struct statement){(uintptr_t)slot, value, 0, make_info(SAID_WORD, role, 0, 0, 0)});
}

void ferry_say_reference(const ferry_site *site, ferry_address slot) { say_word(site, slot, ROLE_REFERENCE); }
void ferry_say_host_only(const ferry_site *site, ferry_address slot) { say_word(site, slot, ROLE_HOST_ONLY); }

/* The statement before it has put both values into the shape, so a check has nothing to do here. */
void ferry_say_ends(const ferry_site *site, ferry_address ends) {
    struct walker *walker = current_walker();
    const uintptr_t slot = (uintptr_t)ends, end = load_word(slot);
    if (!walker || walker->checks) return;
    if (LIKELY(!walker->observer)) {
        append(walker, (struct statement){slot, end, load_word(slot + POINTER_BYTES) - end, SAID_ENDS});
        return;
    }
    for (uintptr_t at = slot; at <= slot + POINTER_BYTES; at += POINTER_BYTES)
        if (admit_word(walker, site, (ferry_address)at, ROLE_REFERENCE))
            append(walker, (struct statement){at, load_word(at), 0, make_info(SAID_WORD, ROLE_REFERENCE, 0, 0, 0)});
}

/* Nobody asked for an automatic function pointer to move, unless there is a table for it. */
void ferry_say_function(const ferry_site *site, ferry_address slot) {
    const struct walker *walker = current_walker();
    const bool stays = walker && site->flags & FERRY_SITE_AUTOMATIC_ && !walker->walk->graph->has_functions;
    say_word(site, slot, stays ? ROLE_HOST_ONLY : ROLE_FUNCTION);
}

/* An address means nothing to the process that loads an image. A number, or a small value in a pointer, does. */
static bool is_saved_as_null(const ferry_site *site, uint64_t value) {
    return !(site->flags & FERRY_SITE_INTEGERS_) && value > UINT32_MAX && ferry__os_is_mapped(value);
}

void ferry_say_keep(const ferry_site *site, ferry_address slot) {
    const struct walker *walker = current_walker();
    const bool is_dropped =
        walker && walker->walk->graph->is_saved && is_saved_as_null(site, load_word((uintptr_t)slot));
    say_word(site, slot, is_dropped ? ROLE_HOST_ONLY : ROLE_KEEP);
}

void ferry_say_span(const ferry_site *site, ferry_address begin, ferry_address end, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, begin);
    const uintptr_t last = edge.first ? load_word((uintptr_t)end) : 0;
    const size_t size = max_size(type->size, 1);
    if (last < edge.first) {
        ferry__walk_refuse(walker, &edge, "negative count: the end pointer is %zu bytes before the start pointer",
                           edge.first - last);
    } else if ((last - edge.first) % size) {
        ferry__walk_refuse(walker, &edge, "the span's %zu bytes are not a whole number of %zu-byte elements",
                           last - edge.first, size);
    } else {
        ferry__edge_follow(walker, &edge, (long long)((last - edge.first) / size), type);
        say_word(site, end, edge.role == ROLE_OWNER ? ROLE_REFERENCE : edge.role);
    }
}

void ferry_say_range(const ferry_site *site, ferry_address slot, long long from, long long to, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, slot);
    const uintptr_t base = edge.first;
    long long count, shift;
    if (__builtin_sub_overflow(to, from, &count) || __builtin_mul_overflow(from, (long long)type->size, &shift)) {
        ferry__walk_refuse(walker, &edge, "the range from %lld to %lld overflows", from, to);
        return;
    }
    edge.first += (uintptr_t)shift;
    edge.first_index = from;
    const uintptr_t low = min_size(base, edge.first), high = max_size(base, edge.first);
    const bool is_outside = from > 0 || to < 0;
    if (is_outside && (high - low > NEAR_BASE || high >= ADDRESS_LIMIT - 1)) edge.role = ROLE_FAR_BASE;
    ferry__edge_follow(walker, &edge, count, type);
    if (edge.first != base) say_other(walker, edge.slot, base, 0, 0);
    if (!is_outside || !edge.first || has_stopped(walker->walk)) return;
    if (edge.role == ROLE_FAR_BASE) {
        const struct far_base far = {.host = base, .first = edge.first};
        ferry__walk_remember(walker, &walker->walk->result->far_bases, &far, sizeof far);
    } else {
        say_run(walker, low, high - low + 1, RUN_GAP);
    }
}

void ferry_say_inside(const ferry_site *site, ferry_address slot, long long offset, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, slot);
    edge.first -= (uintptr_t)offset;
    edge.role = ROLE_REFERENCE; /* checked later, when the object's true size is known */
    ferry__edge_follow(walker, &edge, 1, type);
    if (edge.first && offset) say_other(walker, edge.slot, (uintptr_t)offset, 0, 0);
}

void ferry_say_tagged(const ferry_site *site, ferry_address slot, uint64_t mask, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = pointer_edge(walker, site, slot);
    if (mask & ~TAG_BITS) {
        ferry__walk_refuse(walker, &edge, "the mask %#jx has bits besides the low 12 and the high 16", (uintmax_t)mask);
        return;
    }
    const size_t low_tags = mask % WINDOW;
    while (walker->alignment <= low_tags) walker->alignment *= 2;
    if (!type || is_only_tag(edge.first)) {
        say_word(site, slot, ROLE_TAGGED);
        return;
    }
    edge.first &= ~mask;
    edge.role = ROLE_TAGGED;
    ferry__edge_follow(walker, &edge, 1, type);
    say_other(walker, edge.slot, load_word(edge.slot), 0, 0);
    if (low_tags > type->size && !has_stopped(walker->walk)) say_run(walker, edge.first, low_tags + 1, RUN_GAP);
}

void ferry_say_include(const ferry_site *site, ferry_address first, long long count, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = {.kind = EDGE_INCLUDE,
                        .site = site,
                        .slot = walker->object,
                        .first = (uintptr_t)first,
                        .direction = direction_of(walker, site->flags & FERRY_SITE_CONST_)};
    if (!ferry__edge_prepare(walker, &edge, count, type)) return;
    ferry__edge_say(walker, &edge, 0);
    /* Many objects in a row may include one block. */
    if (!edge.first || ferry__walk_is_in_object(walker, edge.first) || !walker->walk->shape ||
        edge.first == walker->recent_anchor)
        return;
    walker->recent_anchor = edge.first;
    ferry__walk_remember(walker, &walker->walk->result->anchors, &(struct anchor){edge.first, 0},
                         sizeof(struct anchor));
}

void ferry_say_device_only(const ferry_site *site, ferry_address slot, long long count, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = {
        .kind = EDGE_WORD, .site = site, .slot = (uintptr_t)slot, .size = type->size, .role = ROLE_DEVICE_ONLY};
    if (!ferry__edge_measure(walker, &edge, count, site->flags & FERRY_SITE_SIGNED_) ||
        !ferry__edge_admit(walker, &edge, type->alignment))
        return;
    const struct device_array array = {.slot = edge.slot, .bytes = edge.count * edge.size};
    ferry__walk_remember(walker, &walker->walk->result->device_arrays, &array, sizeof array);
    say(walker, (struct statement){edge.slot, 0, array.bytes, make_info(SAID_WORD, ROLE_DEVICE_ONLY, 0, 0, 0)});
}

void ferry_say_size(const ferry_site *site, long long bytes) {
    struct walker *walker = current_walker();
    if (!walker) return;
    struct edge edge = {.kind = EDGE_SIZE, .site = site, .slot = walker->object, .first = walker->object, .size = 1};
    edge.direction = GOES_UP;
    if (!ferry__edge_measure(walker, &edge, bytes, site->flags & FERRY_SITE_SIGNED_) ||
        !ferry__edge_admit(walker, &edge, 1))
        return;
    if (edge.count != walker->object_size) say_other(walker, 0, edge.first, edge.count, 0);
    if (edge.count < walker->object_size)
        walker->tail_padding = max_size(walker->tail_padding, walker->object_size - edge.count);
    walker->object_size = edge.count;
}

void ferry_say_member(const ferry_site *site, ferry_address member, const ferry_type *type) {
    struct walker *walker = current_walker();
    if (!walker) return;
    const uintptr_t first = (uintptr_t)member, parent = walker->object;
    const unsigned direction = walker->direction;
    const struct edge edge = {.kind = EDGE_MEMBER,
                              .site = site,
                              .slot = first,
                              .first = first,
                              .count = 1,
                              .size = type->size,
                              .type_name = type->name,
                              .direction = direction & DIRECTION_MASK};
    if (!type->describe)
        ferry__walk_refuse(walker, &edge, "the type is declared but has no FERRY_DESCRIBE in that file");
    if (!type->describe || (walker->observer && !ferry__edge_admit(walker, &edge, 1))) return;
    size_t parent_size = walker->object_size;
    const ferry_type *parent_type = walker->type;
    walker->object = first;
    walker->type = type;
    walker->object_size = type->size;
    walker->direction &= DIRECTION_MASK;
    type->describe((void *)first);
    /* A last member's true size is where its parent ends. */
    if (first >= parent && first + type->size == parent + parent_size)
        parent_size = first - parent + walker->object_size;
    else if (walker->object_size > type->size)
        say_run(walker, first, walker->object_size, RUN_DATA | (direction & DIRECTION_MASK));
    walker->object = parent;
    walker->type = parent_type;
    walker->object_size = parent_size;
    walker->direction = direction;
}

void ferry_say_field(const ferry_site *site, ferry_address field, size_t bytes) {
    struct walker *walker = current_walker();
    if (!walker) return;
    const struct edge edge = {.kind = EDGE_FIELD, .site = site, .slot = (uintptr_t)field};
    if (!(walker->direction & MARKED))
        ferry__walk_refuse(walker, &edge,
                           "FERRY_FIELD must stand inside a direction, as in FERRY_IN(FERRY_FIELD(x->field))");
    else if (bytes && ferry__edge_admit(walker, &edge, 1))
        say_run(walker, edge.slot, bytes, RUN_FIELD | (walker->direction & DIRECTION_MASK));
}

unsigned ferry_say_mark(ferry_direction direction) {
    struct walker *walker = current_walker();
    if (!walker) return 0;
    const unsigned outer = walker->direction;
    /* An image holds all data, also where it lies in another array's spare capacity. */
    walker->direction = direction_flags(direction) | (walker->walk->graph->is_saved ? GOES_UP : 0) | MARKED;
    return outer;
}

void ferry_say_unmark(const unsigned *outer) {
    if (current_walker()) current_walker()->direction = *outer;
}

void *ferry_say_root(void) {
    struct walker *walker = current_walker();
    if (!walker) return NULL;
    struct walk *walk = walker->walk;
    if (walk->root_scope) {
        walk->root_scope->asking_types |= walker->place;
    } else if (walk->has_many_roots) {
        /* Tasks do not know their root. The walk starts again, with one root object at a time. */
        atomic_store(&walk->needs_root_scope, true);
        ferry__walk_stop(walker);
        ferry__walker_escape(walker);
    }
    return (void *)walker->context;
}

void *ferry_say_any_root(void) { return current_walker() ? (void *)current_walker()->context : NULL; }

void *ferry_say_user(void) { return current_walker() ? current_walker()->walk->graph->user : NULL; }
