#include "image/inspect.h"

#include "base/inspector.h"
#include "image/matcher.h"
#include "image/questions.h"

#include <stdlib.h>

struct checker {
    struct questioner questioner;
    struct loaded_image image;
    ferry_status status;
    size_t quick_rows;    /* rows that may still be checked without a claim; after that, shared tables go once */
    struct vector strays; /* references that lead outside, and so must equal a far base */
    struct matcher matcher;
    struct array_cache matched_arrays;
    uintptr_t last_slot;
    struct walker *walker;
    struct vector moved_keys;
};

struct stray {
    uintptr_t value;
    const ferry_site *site;
};

static ferry_status fail_outside(const struct loaded_image *image, const ferry_site *site) {
    static const char cause[] =
        "leads outside the image. It is damaged, or was saved with another struct or description";
    if (!site || !site->file) return ferry__fail(FERRY_BAD_IMAGE, "%s: a pointer or a count %s", image->name, cause);
    return ferry__fail(FERRY_BAD_IMAGE, "%s: %s %s (%s:%d)", image->name, site->text, cause, site->file, site->line);
}

/* The running description must not go on: it may be about to read through the pointer. */
static __attribute__((noreturn)) void end_walk(struct checker *checker, struct walker *walker, ferry_status status) {
    checker->status = status;
    ferry__walk_stop(walker);
    longjmp(checker->questioner.observer.escape, 1);
}

static void refuse(struct observer *observer, struct walker *walker, const struct edge *edge) {
    struct checker *checker = (struct checker *)observer;
    end_walk(checker, walker, fail_outside(&checker->image, edge->site));
}

ALWAYS_INLINE bool lies_within(uintptr_t start, size_t room, uintptr_t first, size_t bytes) {
    return first - start <= room && bytes <= room - (first - start);
}

ALWAYS_INLINE bool holds(const struct loaded_image *image, uintptr_t first, size_t bytes) {
    return lies_within(image->start, image->bytes, first, bytes);
}

/* Its true size is known only after its description, which may read all of its type. */
static bool holds_object(const struct loaded_image *image, uintptr_t first, size_t bytes) {
    return holds(image, first, 0) && lies_within(image->start, image->bytes + image->tail_padding, first, bytes);
}

/* A description may include a global, and name its pointers. That is the program's own memory. */
static bool is_the_programs(const struct loaded_image *image, uintptr_t address) {
    return address - image->start > image->bytes + image->tail_padding;
}

static bool is_known_function(const struct loaded_image *image, uint64_t value) {
    for (size_t i = 0; i < image->function_count; i++)
        if ((uintptr_t)image->functions[i].host == value) return true;
    return false;
}

static bool is_sound_slot(struct checker *checker, struct walker *walker, const struct edge *edge) {
    const struct loaded_image *image = &checker->image;
    const uint64_t value = load_word(edge->slot);
    if (!value || holds(image, value, 0) || edge->role == ROLE_KEEP) return true;
    if (edge->role == ROLE_FUNCTION) return is_known_function(image, value);
    if (edge->role == ROLE_TAGGED) return is_only_tag(value) || holds(image, untagged_address(value), 0);
    if (edge->role == ROLE_FAR_BASE && edge->kind != EDGE_WORD) return edge->first != 0;
    if (edge->role != ROLE_REFERENCE) return false;
    struct stray *stray = ferry__vector_add(&checker->strays, sizeof *stray, 1);
    if (!stray) end_walk(checker, walker, ferry__fail_no_memory());
    *stray = (struct stray){value, edge->site};
    return true;
}

static bool are_sound_lengths(const struct loaded_image *image, const struct edge *edge) {
    const uintptr_t lengths = (uintptr_t)edge->table->lengths;
    return is_the_programs(image, lengths) || holds(image, lengths, edge->count * edge->table->length_size);
}

static bool are_sound_rows(const struct loaded_image *image, const struct edge *edge) {
    for (size_t row = 0; row < edge->count; row++) {
        const uintptr_t first = load_word(edge->first + row * POINTER_BYTES);
        if (!first) continue;
        size_t bytes;
        const size_t length = (size_t)row_length(edge->table, row, edge->table->length_size);
        if (__builtin_mul_overflow(length, edge->row_element->size, &bytes) || !holds(image, first, bytes))
            return false;
    }
    return true;
}

static bool is_sound_block(const struct loaded_image *image, const struct edge *edge) {
    if (!edge->first) return true;
    if (edge->kind == EDGE_MEMBER || (edge->described && edge->count == 1))
        return holds_object(image, edge->first, edge->size);
    return holds(image, edge->first, edge->count * edge->size) && (!edge->table || are_sound_lengths(image, edge));
}

static void require(struct checker *checker, struct walker *walker, ferry_status status) {
    if (status != FERRY_OK) end_walk(checker, walker, status);
}

static bool inspect_edge(struct observer *observer, struct walker *walker, const struct edge *edge) {
    struct checker *checker = (struct checker *)observer;
    const struct loaded_image *image = &checker->image;
    const bool has_slot = edge->kind == EDGE_POINTER || edge->kind == EDGE_ROW || edge->kind == EDGE_WORD;
    const uintptr_t place = has_slot ? edge->slot : edge->first;
    struct matcher *matcher = &checker->matcher;
    checker->walker = walker;
    if (edge->kind != EDGE_ROOT && edge->kind != EDGE_FIELD && is_the_programs(image, place)) {
        matcher->is_partial |= has_slot || edge->described || edge->kind == EDGE_MEMBER;
        return false;
    }

    if (has_slot && !holds(image, edge->slot, POINTER_BYTES)) refuse(observer, walker, edge);
    if (shows_field(edge, checker->last_slot) && needs_matching(matcher, edge_key(edge), edge->slot))
        require(checker, walker, ferry__match_field(matcher, walker, edge));
    checker->last_slot = edge->slot;
    if (described_type(edge) && current_inspector())
        require(checker, walker, ferry__match_type(matcher, described_type(edge)));
    if ((has_slot && !is_sound_slot(checker, walker, edge)) || !is_sound_block(image, edge))
        refuse(observer, walker, edge);
    if (!edge->table) return edge->described || edge->kind == EDGE_MEMBER || edge->kind == EDGE_SIZE;
    if (edge->row_element->describe || edge->count > checker->quick_rows) return true;
    checker->quick_rows -= edge->count;
    if (!are_sound_rows(image, edge)) refuse(observer, walker, edge);
    return false;
}

ALWAYS_INLINE bool is_sound_array(const struct loaded_image *image, const struct plain_array *array) {
    return holds(image, array->slot, POINTER_BYTES) &&
           (!array->first || holds(image, array->first, array->count * array->size));
}

static NOINLINE void inspect_unusual_array(struct observer *observer, struct walker *walker,
                                           const struct plain_array *array) {
    struct checker *checker = (struct checker *)observer;
    if (key_table_find(&checker->matcher.statements, array_key(array))) {
        cache_array(&checker->matched_arrays, array);
        if (is_sound_array(&checker->image, array) && !may_be_example(&checker->matcher, array->slot)) return;
    }
    const struct edge edge = array_edge(array);
    inspect_edge(observer, walker, &edge);
}

static void inspect_array(struct observer *observer, struct walker *walker, const struct plain_array *array) {
    const struct checker *checker = (struct checker *)observer;
    if (UNLIKELY(!is_sound_array(&checker->image, array) || !is_cached(&checker->matched_arrays, array) ||
                 may_be_example(&checker->matcher, array->slot)))
        inspect_unusual_array(observer, walker, array);
}

static void see_hash_key(struct questioner *questioner, const struct hash_key *key) {
    struct checker *checker = (struct checker *)questioner;
    const struct loaded_image *image = &checker->image;
    if (!holds(image, key->key, key->bytes) || !holds(image, (uintptr_t)key->item, 0)) return;
    const size_t offset = key->key - image->start, end = divide_up(offset + key->bytes, POINTER_BYTES);
    size_t word = offset / POINTER_BYTES;
    while (word < end && !(image->marks[word / 64] >> word % 64 & 1)) word++;
    if (word == end) return;
    struct hash_key *moved = ferry__vector_add(&checker->moved_keys, sizeof *moved, 1);
    if (!moved) end_walk(checker, checker->walker, ferry__fail_no_memory());
    *moved = *key;
}

static size_t readable_bytes(struct observer *observer, uintptr_t address) {
    const struct loaded_image *image = &((struct checker *)observer)->image;
    return holds(image, address, 0) ? image->start + image->bytes - address : 0;
}

static int compare_with_base(const void *value, const void *base) {
    return compare_words(*(const uintptr_t *)value, ((const struct far_base *)base)->host);
}

static ferry_status check_strays(const struct checker *checker, const struct vector *bases) {
    const struct stray *strays = checker->strays.items;
    for (size_t i = 0; i < checker->strays.count; i++)
        if (!bases->count ||
            !bsearch(&strays[i].value, bases->items, bases->count, sizeof(struct far_base), compare_with_base))
            return fail_outside(&checker->image, strays[i].site);
    return FERRY_OK;
}

static ferry_status walk(struct checker *checker, const struct graph *graph) {
    struct fault fault = {0};
    struct walk_result result;
    ferry__walk_asking(&result, graph, &checker->questioner, &fault);
    ferry_status status = checker->status;
    if (status == FERRY_OK && fault.status != FERRY_OK) status = ferry__fail(fault.status, "%s", fault.cause);
    if (status == FERRY_OK) status = check_strays(checker, &result.far_bases);
    ferry__walk_result_free(&result);
    if (status != FERRY_OK && status != FERRY_BAD_IMAGE) return status;
    /* A changed struct makes pointers and counts look damaged, and is the more useful thing to report. */
    const ferry_status verdict = ferry__matcher_finish(&checker->matcher, status != FERRY_OK);
    return verdict != FERRY_OK ? verdict : status;
}

ferry_status ferry__image_inspect(const struct loaded_image *image, const struct graph *graph) {
    struct checker checker = {
        .questioner = {.observer = {.see = inspect_edge,
                                    .see_refused = refuse,
                                    .see_array = inspect_array,
                                    .readable = readable_bytes,
                                    .allows_restart = true},
                       .see_hash_key = see_hash_key},
        .image = *image,
        .matcher = {.image = image->name, .schema = image->schema, .version = image->version, .start = image->start},
        .quick_rows = image->bytes / POINTER_BYTES};
    ferry_status status = ferry__matcher_open(&checker.matcher);
    if (status == FERRY_OK) status = walk(&checker, graph);
    const struct hash_key *keys = checker.moved_keys.items;
    for (size_t i = 0; status == FERRY_OK && i < checker.moved_keys.count; i++) keys[i].rehash(keys[i].item, true);
    ferry__matcher_free(&checker.matcher);
    ferry__vector_free(&checker.moved_keys);
    ferry__vector_free(&checker.strays);
    return status;
}
