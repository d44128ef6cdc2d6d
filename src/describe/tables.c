/* Tables of rows, and of pointers to objects. A short table's rows are said with it. Those of a long one become tasks,
 * unless they have lengths, which may be in a local array and so must be read at once. */
#include "base/thread_pool.h"
#include "describe/tasks.h"

enum {
    SHORT_TABLE = 64,  /* reading these again costs less than remembering them */
    LONG_TABLE = 4096, /* read by all threads */
    SLICE_ROWS = 2048,
    ALWAYS_HASHED = 1024 /* so few lengths are told apart by their values, wherever they lie */
};

struct rows {
    struct walker *walker;
    const struct table *table;
    const ferry_site *site;
    const ferry_type *element;
    uint64_t info; /* of a row that is not NULL */
    size_t from, to;
    uint64_t place;
    _Atomic uint64_t hash;
};

static NOINLINE void follow_any_row(struct walker *walker, const struct rows *rows, size_t row) {
    const uintptr_t slot = rows->table->first + row * POINTER_BYTES;
    /* A row's count is signed if the lengths are. */
    ferry_site site = *rows->site;
    site.flags =
        site.flags & FERRY_SITE_SIGNED_COLUMNS_ ? site.flags | FERRY_SITE_SIGNED_ : site.flags & ~FERRY_SITE_SIGNED_;
    struct edge edge = {.kind = EDGE_ROW,
                        .site = &site,
                        .slot = slot,
                        .first = load_word(slot),
                        .direction = info_flags(rows->info) & DIRECTION_MASK,
                        .role = ROLE_OWNER};
    ferry__edge_follow(walker, &edge, edge.first ? row_length(rows->table, row, rows->table->length_size) : 0,
                       rows->element);
}

ALWAYS_INLINE void say_row(struct walker *walker, const struct rows *rows, size_t row, size_t length_size) {
    const uintptr_t slot = rows->table->first + row * POINTER_BYTES, first = load_word(slot);
    const size_t length = first ? (size_t)row_length(rows->table, row, length_size) : 0, size = rows->element->size;
    if (UNLIKELY((length | size) >= QUICK_COUNT || !walker->quick_limit ||
                 (first && !is_quick_block(walker, rows->table->site_flags, first,
                                           rows->info & INFO_SINGLE ? 1 : length * size)) ||
                 (rows->info & INFO_SINGLE && first && length != 1))) {
        follow_any_row(walker, rows, row);
        return;
    }
    note_quick(walker, first);
    say(walker, first ? (struct statement){slot, first, length * size, rows->info} : null_pointer(slot, ROLE_OWNER));
}

ALWAYS_INLINE void append_rows(struct walker *walker, uintptr_t slot, size_t count, size_t bytes, uint64_t info) {
    if (walker->placer) {
        ferry__place_rows(walker->placer, slot, count, bytes, info);
        return;
    }
    for (const uintptr_t end = slot + count * POINTER_BYTES; slot < end; slot += POINTER_BYTES)
        append(walker, (struct statement){slot, load_word(slot), bytes, info});
}

/* Returns the first of the next few rows that the inspector does not pass at once. */
static NOINLINE size_t screen_rows(const struct walker *walker, const struct rows *rows, size_t row, size_t to) {
    const size_t bytes = rows->info & INFO_SINGLE ? 1 : (size_t)rows->table->width * rows->element->size;
    to = min_size(to, row + SHORT_TABLE);
    if (to - row > 1)
        ferry__prefetch_allocations(walker, rows->table->first + row * POINTER_BYTES, to - row, POINTER_BYTES);
    for (; row < to; row++) {
        const uintptr_t first = load_word(rows->table->first + row * POINTER_BYTES);
        if (!is_known_quick(walker, first) ||
            ~screen_quickly(walker, rows->table->site_flags, first, bytes) & walker->screened)
            break;
    }
    return row;
}

/* Does what say_row does for rows of one width, with the cursors in registers. Returns the first row that needs more.
 */
ALWAYS_INLINE size_t say_even_rows(struct walker *walker, const struct rows *rows, size_t row, size_t to, bool checks,
                                   bool are_objects) {
    const size_t width = (size_t)rows->table->width, size = rows->element->size;
    if ((width | size) >= QUICK_COUNT || (rows->info & INFO_SINGLE && width != 1)) return row;
    if (UNLIKELY(~rows->table->site_flags & walker->screened)) to = screen_rows(walker, rows, row, to);
    struct statement said = {rows->table->first + row * POINTER_BYTES, 0, width * size, rows->info};
    const uintptr_t first_slot = said.slot;
    uint32_t *logged = walker->hash_next;
    uint64_t hash = walker->hash;
    for (const uint32_t *end = logged + min_size(to - row, (size_t)(walker->hash_end - logged)); logged < end;
         logged++, said.slot += POINTER_BYTES) {
        if (!is_known_quick(walker, said.first = load_word(said.slot))) break;
        const uint64_t own = hash_statement(are_objects ? 0 : hash, said);
        const uint32_t marked = are_objects ? (uint32_t)own | 1 : (uint32_t)own & ~1u;
        if (checks && (are_objects ? *logged : *logged & ~1u) != marked) break;
        hash = own;
        if (!checks) *logged = marked;
    }
    const size_t count = (size_t)(logged - walker->hash_next);
    walker->hash = hash;
    walker->hash_next = logged;
    if (!checks && count) append_rows(walker, first_slot, count, said.bytes, said.info);
    return row + count;
}

/* Each row of a long table is an object of the shape by itself. */
ALWAYS_INLINE void say_rows_of_one_width(struct walker *walker, const struct rows *rows, size_t row, size_t to,
                                         bool are_objects) {
    for (; row < to && !has_stopped(walker->walk); row++) {
        row = walker->checks ? say_even_rows(walker, rows, row, to, true, are_objects)
                             : say_even_rows(walker, rows, row, to, false, are_objects);
        if (row == to) return;
        if (are_objects) begin_object(walker, rows->table->first + row * POINTER_BYTES);
        say_row(walker, rows, row, 0);
        if (are_objects) end_object(walker);
    }
}

static void say_rows(struct walker *walker, const struct rows *rows, size_t row, size_t to) {
    const size_t length_size = rows->table->length_size;
    if (length_size == 0)
        say_rows_of_one_width(walker, rows, row, to, false);
    else
        for (; row < to && !has_stopped(walker->walk); row++) say_row(walker, rows, row, length_size);
}

void ferry__say_rows(struct walker *walker, uintptr_t slot, size_t count, uint64_t row_info) {
    const unsigned kind = info_kind(row_info);
    const ferry_site site = {.flags = (unsigned)info_content(row_info) << 4 |
                                      (row_info & INFO_AUTOMATIC ? FERRY_SITE_AUTOMATIC_ : 0)};
    const ferry_type bytes = {.size = 1, .alignment = 1};
    const struct table table = {slot, .width = kind ? 1 : (long long)info_extra_bytes(row_info),
                                .site_flags = site.flags};
    const struct rows rows = {.table = &table,
                              .site = &site,
                              .element = kind ? type_of(walker->walk, kind) : &bytes,
                              .info = (uint32_t)row_info & ~(uint32_t)INFO_AUTOMATIC};
    say_rows_of_one_width(walker, &rows, 0, count, true);
}

static void say_slice(struct walker *walker, void *context) {
    const struct rows *rows = context;
    const struct table *table = rows->table;
    append(walker, (struct statement){rows->place, table->first, (size_t)table->rows * POINTER_BYTES, SAID_TABLE});
    say_rows(walker, rows, rows->from, rows->to);
    ferry__hand_over(walker);
    pause_walker(walker, walker->index == 0);
}

static void run_slice(void *context, size_t index, int worker) {
    const struct rows *all = context;
    struct walker *walker = ferry__walker_of(all->walker->walk, worker);
    const size_t from = all->from + index * SLICE_ROWS;
    struct rows slice = {walker,
                         all->table,
                         all->site,
                         all->element,
                         all->info,
                         from,
                         min_size(from + SLICE_ROWS, all->to),
                         .place = all->place};
    const struct muted muted = mute(walker);
    ferry__walker_run(walker, say_slice, &slice);
    unmute(walker, muted);
}

static void take_rows(void *context, uintptr_t first_slot, uintptr_t end_slot) {
    struct rows *rows = context;
    struct walker *walker = rows->walker;
    struct walk *walk = walker->walk;
    rows->from = (first_slot - rows->table->first) / POINTER_BYTES;
    rows->to = (end_slot - rows->table->first) / POINTER_BYTES;
    const size_t count = rows->to - rows->from;
    if (count >= LONG_TABLE && !walk->parallel && !walker->observer && !walker->checks && !rows->element->describe &&
        ferry__walk_add_walkers(walk)) {
        ferry__hand_over(walker);
        if (walker->placer) rows->place = walk->consumer->table_place(walker);
        walk->parallel = true;
        ferry__thread_pool_for(walk->graph->threads, divide_up(count, SLICE_ROWS), run_slice, rows);
        walk->parallel = false;
    } else {
        const struct muted muted = mute(walker);
        say_rows(walker, rows, rows->from, rows->to);
        unmute(walker, muted);
    }
}

static void hash_slice(void *context, size_t index, int worker) {
    struct rows *rows = context;
    const struct table table = *rows->table;
    uint64_t sum = 0;
    for (size_t row = index * SLICE_ROWS; row < min_size((index + 1) * SLICE_ROWS, (size_t)table.rows); row++) {
        const uintptr_t first = load_word(table.first + row * POINTER_BYTES);
        const size_t length = first ? (size_t)row_length(&table, row, table.length_size) : 0;
        /* The square keeps the sum from being the same after two rows have changed places. */
        const uint64_t hash = hash_statement(0, (struct statement){row, first, length, 0});
        sum += hash * (hash | 1);
    }
    atomic_fetch_add_explicit(&rows->hash, sum, memory_order_relaxed);
    (void)worker;
}

/* A description's own arrays lie between this call and the walk on the thread's stack. */
static bool has_local_lengths(const struct walker *walker, const struct table *table) {
    const uintptr_t lengths = (uintptr_t)table->lengths, frame = (uintptr_t)__builtin_frame_address(0);
    return table->length_size && (table->rows <= ALWAYS_HASHED || lengths - frame < walker->stack_top - frame);
}

static bool is_same_table(const struct table *a, const struct table *b) {
    return a->first == b->first && a->rows == b->rows && a->width == b->width && a->lengths == b->lengths &&
           a->length_size == b->length_size;
}

/* Parents that share a table read it once. */
static uint64_t hash_rows(struct walker *walker, struct rows *rows) {
    const struct table *table = rows->table;
    if (has_local_lengths(walker, table) || !is_same_table(table, &walker->recent_table)) {
        const int threads = table->rows >= LONG_TABLE && !walker->walk->parallel ? walker->walk->graph->threads : 1;
        ferry__thread_pool_for(threads, divide_up((size_t)table->rows, SLICE_ROWS), hash_slice, rows);
        walker->recent_table = *table;
        walker->recent_table_hash = rows->hash;
    }
    return walker->recent_table_hash;
}

/* Two tables say the same of a slot if they agree on the row's info, and on its length or where that is. */
static struct range table_range(const struct rows *rows, uint64_t local_hash) {
    const struct table *table = rows->table;
    const uint64_t shape = table->length_size
                               ? (uintptr_t)table->lengths - table->first / POINTER_BYTES * table->length_size
                               : (uint64_t)table->width;
    const uint64_t kind = rows->info << 32 | table->length_size << 19 | (table->first & 7) << 16 | KIND_TABLE;
    return (struct range){{kind, shape, local_hash + rows->element->size},
                          table->first,
                          table->first + (size_t)table->rows * POINTER_BYTES};
}

static void say_long_table(struct walker *walker, struct rows *rows) {
    const struct table *table = rows->table;
    const bool is_local = has_local_lengths(walker, table);
    const uint64_t hash = walker->observer && !is_local ? 0 : hash_rows(walker, rows);
    say(walker, (struct statement){0, hash, rows->element->size, (rows->info & ~UINT64_C(7)) | SAID_WORD});
    const struct range range = table_range(rows, is_local ? hash : 0);
    if (writes_logs(walker))
        ferry__claim_range(claimer_of(walker, info_kind(rows->info)), &range, take_rows, rows);
    else if (!walker->checks || walker->screened || walker->walk->fence)
        take_rows(rows, range.from, range.to);
}

/* The table itself always goes up, since it holds nothing but pointers. */
static void take_table(struct walker *walker, uintptr_t slot, const ferry_site *site, const struct table *table,
                       const ferry_type *element, unsigned direction) {
    const size_t count = (size_t)table->rows;
    say(walker, (struct statement){slot, table->first, count * POINTER_BYTES,
                                   make_info(SAID_BLOCK, ROLE_OWNER, RUN_DATA | GOES_UP | direction, 0, 0) |
                                       INFO_TABLE | (slot ? 0 : INFO_ROOT)});
    if (has_stopped(walker->walk)) return;
    walker->deep_slot = slot;
    /* A pointer in a const table still says for itself whether its row is const. */
    const unsigned row_direction = direction_of(walker, site->flags & FERRY_SITE_CONST_ROWS_);
    const unsigned kind = element->describe ? kind_of(walker, element, row_direction) : 0;
    const uint64_t info =
        make_info(SAID_BLOCK, ROLE_OWNER, RUN_DATA | row_direction, kind ? CONTENT_ANY : content_of(site->flags), kind);
    struct rows rows = {walker, table, site, element, .info = info | (kind ? INFO_SINGLE : 0)};
    if (table->length_size && !atomic_load_explicit(&walker->walk->has_length_arrays, memory_order_relaxed))
        atomic_store(&walker->walk->has_length_arrays, true);
    size_t row_bytes = 0;
    if (count <= SHORT_TABLE) {
        say_rows(walker, &rows, 0, count);
    } else if (walker->observer || table->length_size || (kind && table->width != 1) ||
               __builtin_mul_overflow((size_t)table->width, element->size, &row_bytes) || row_bytes > UINT32_MAX) {
        say_long_table(walker, &rows);
    } else {
        const uint64_t row_info = rows.info | (site->flags & FERRY_SITE_AUTOMATIC_ ? INFO_AUTOMATIC : 0);
        say(walker, (struct statement){row_info, table->first, count, row_bytes << 32 | SAID_ROWS});
    }
}

void ferry__table_follow(struct walker *walker, struct edge *edge, struct table *table, const ferry_type *element) {
    edge->size = POINTER_BYTES;
    edge->table = table;
    edge->row_element = element;
    edge->row_direction = direction_of(walker, table->site_flags & FERRY_SITE_CONST_ROWS_);
    table->first = edge->first;
    if (element->size == 0)
        ferry__walk_refuse(walker, edge, "the type is declared but has no FERRY_DESCRIBE in that file");
    if (edge->first && !ferry__edge_measure(walker, edge, table->rows, table->site_flags & FERRY_SITE_SIGNED_)) return;
    if (edge->count && table->length_size && !table->lengths)
        ferry__walk_refuse(walker, edge, "the array of lengths is NULL");
    if (edge->count && table->width < 0 && table->site_flags & FERRY_SITE_SIGNED_COLUMNS_)
        ferry__walk_refuse(walker, edge, "negative count %lld for the rows' width", table->width);
    if (!ferry__edge_admit(walker, edge, element->alignment)) return;
    const uintptr_t slot = edge->kind == EDGE_POINTER ? edge->slot : 0;
    if (edge->first)
        take_table(walker, slot, edge->site, table, element, edge->direction);
    else
        say(walker, null_pointer(slot, ROLE_OWNER));
}

static void say_table(const ferry_site *site, ferry_address slot, struct table *table, const ferry_type *element) {
    struct walker *walker = ferry__current;
    table->first = load_word((uintptr_t)slot);
    table->site_flags = site->flags;
    const bool is_ordinary = ((size_t)table->rows | (size_t)table->width | (element->size - 1)) < QUICK_COUNT &&
                             element->alignment <= walker->alignment && (table->lengths || !table->length_size);
    if (LIKELY(is_ordinary && is_quick_block(walker, site->flags, table->first, (size_t)table->rows * POINTER_BYTES))) {
        take_table(walker, (uintptr_t)slot, site, table, element,
                   direction_of(walker, site->flags & FERRY_SITE_CONST_));
    } else if (walker->walk) {
        struct edge edge = pointer_edge(walker, site, slot);
        ferry__table_follow(walker, &edge, table, element);
    }
}

void ferry_say_rows(const ferry_site *site, ferry_address slot, long long rows, long long columns,
                    const ferry_type *type) {
    say_table(site, slot, &(struct table){.rows = rows, .width = columns}, type);
}

void ferry_say_jagged(const ferry_site *site, ferry_address slot, long long rows, ferry_address lengths,
                      size_t length_size, const ferry_type *type) {
    say_table(site, slot, &(struct table){.rows = rows, .lengths = (const void *)lengths, .length_size = length_size},
              type);
}
