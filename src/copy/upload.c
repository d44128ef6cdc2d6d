/* The beginning and the end of a copy. */
#include "copy/root_room.h"
#include "diagnose/forgotten.h"
#include "diagnose/verify.h"
#include "pack/early.h"
#include "placement/address_order.h"

#include <stdlib.h>

/* A baseline costs time in every transfer, so only a copy with few pointers keeps one unasked. */
enum { CHEAP_POINTERS = 1024 };
/* In address order, room beside the root needs a list of all blocks, which a large graph does not make. */
enum { LISTED_POINTERS = 16384 };
#define EXACT_BASELINE MIB
#define EXACT_ASKED_BASELINE (64 * MIB)

static void free_copy(ferry_copy *copy) {
    ferry__plan_free(&copy->plan);
    ferry__shape_log_free(&copy->shape);
    ferry__directory_free(&copy->directory);
    ferry__baseline_free(&copy->baseline);
    ferry__segments_untrack(&copy->segments);
    ferry__function_table_free(&copy->functions);
    ferry__vector_free(&copy->anchors);
    ferry__vector_free(&copy->planned);
    ferry__arena_free(&copy->types.arena);
    pthread_mutex_destroy(&copy->lock);
    free(copy);
}

static void return_segments(ferry_copy *copy, const struct device_scope *scope) {
    struct segments *segments = &copy->segments;
    while (segments->count) ferry__segment_return(segments, --segments->count, scope->device, &scope->saved);
}

static bool place_arrays(struct layout *layout, const struct map *map, size_t shift) {
    const struct device_array *arrays = map->device_arrays.items;
    if (map->device_arrays.count && !ferry__set_reserve(&layout->arrays, map->device_arrays.count)) return false;
    for (size_t i = 0; i < map->device_arrays.count; i++)
        ferry__set_insert(&layout->arrays, &(struct extent){arrays[i].slot, arrays[i].slot + arrays[i].bytes,
                                                            .place = arrays[i].offset + shift});
    return true;
}

static ferry_status place_inventory(ferry_copy *copy, const struct device_scope *scope, struct inventory *inventory) {
    struct map *map = &inventory->map;
    copy->alignment = (size_t)1 << map->granule_log2;
    const bool has_room = copy->graph.margin_before && map->pointers <= LISTED_POINTERS;
    const size_t room = has_room ? ferry__lay_out_with_room(copy, map) : 0;
    if (room == NOWHERE) return ferry__fail_no_memory();
    const ferry_status status =
        ferry__segments_add(&copy->segments, scope->device, &scope->saved, map->device_bytes + room, copy->alignment);
    if (status != FERRY_OK) return status;
    SWAP(struct vector, copy->directory.layout.far_bases, map->far_bases);
    SWAP(struct vector, copy->anchors, inventory->anchors);
    SWAP(struct shape_log, copy->shape, inventory->shape);
    if (!place_arrays(&copy->directory.layout, map, room)) return ferry__fail_no_memory();
    struct translator translator = translator_of(copy);
    struct fault fault = {0};
    translator.map = has_room ? NULL : map;
    ferry__plan_in_address_order(&copy->plan, map, &translator, copy->types.has_automatic, copy->graph.threads, &fault);
    for (size_t i = 0; i < copy->graph.root_count; i++)
        copy->root_places[i] = copy->roots[i].host ? ferry__place_of(&translator, copy->roots[i].host) : NULL_PLACE;
    copy->objects = map->objects;
    copy->unreadable = inventory->unreadable;
    copy->has_length_arrays = inventory->has_length_arrays;
    return fault.status == FERRY_OK ? FERRY_OK : ferry__report(&copy->graph, map, &fault);
}

static ferry_status place_in_address_order(ferry_copy *copy, const struct device_scope *scope) {
    struct inventory inventory;
    ferry_status status = ferry__inventory_map(&inventory, copy, &copy->graph, &(struct walk_options){0});
    if (status == FERRY_OK) status = place_inventory(copy, scope, &inventory);
    ferry__inventory_free(&inventory);
    return status;
}

static bool add_planned_segments(ferry_copy *copy, const struct device_scope *scope) {
    struct segments *segments = &copy->segments;
    while (segments->count < copy->plan.segment_count)
        if (ferry__segments_add(segments, scope->device, &scope->saved, copy->plan.ends[segments->count],
                                MIN_ALIGNMENT) != FERRY_OK)
            return false;
    return true;
}

/* The walk in address order meets any mistake again, and has the map to name it. It also needs the least memory. */
static ferry_status place(ferry_copy *copy, struct move *move, bool keeps_baseline) {
    const struct device_scope *scope = move->scope;
    struct walk_result result;
    struct fault fault = {0};
    struct early_upload early;
    ferry__early_start(&early, move, &copy->segments);
    early.sender.fewest_pointers = keeps_baseline ? SIZE_MAX : CHEAP_POINTERS;
    const bool is_planned = ferry__plan_in_walk_order(&copy->plan, &copy->shape, &result, &copy->graph,
                                                      copy->root_places, &early.sender, &fault);
    move->has_sent_chunks = ferry__early_end(&early);
    copy->objects = result.objects;
    copy->unreadable = result.unreadable;
    copy->has_length_arrays = result.has_length_arrays;
    ferry__walk_result_free(&result);
    if (is_planned && add_planned_segments(copy, scope)) {
        ferry__note_root_room(copy);
        return FERRY_OK;
    }
    move->has_sent_chunks = false;
    return_segments(copy, scope);
    ferry__plan_free(&copy->plan);
    ferry__shape_log_free(&copy->shape);
    return place_in_address_order(copy, scope);
}

static ferry_status place_and_send(ferry_copy *copy, const struct device_scope *scope, const ferry_options *chosen) {
    copy->verifies = chosen->verify;
    copy->skips_check = chosen->skip & FERRY_SKIP_SHAPE_CHECK;
    copy->functions.shares_code = !scope->device->is_gpu;
    if (!ferry__function_table_fill(&copy->functions, chosen->functions, chosen->function_count))
        return ferry__fail_no_memory();
    ferry_status status = copy->verifies ? ferry__verify(&copy->graph) : FERRY_OK;
    struct move move = {MOVE_UPLOAD, scope, &copy->plan, translator_of(copy), .baseline = &copy->baseline};
    if (status == FERRY_OK) status = place(copy, &move, chosen->reshape);
    if (status != FERRY_OK) return status;
    copy->collected_bytes = copy->bytes = copy->plan.bytes;
    copy->pointers = copy->plan.pointers;
    copy->baseline.exists = chosen->reshape || copy->pointers <= CHEAP_POINTERS;
    copy->baseline.uses_sums =
        copy->baseline.exists && copy->bytes > (chosen->reshape ? EXACT_ASKED_BASELINE : EXACT_BASELINE);
    if (!ferry__baseline_fit(&copy->baseline, &copy->segments)) return ferry__fail_no_memory();
    return ferry__pack_plan(&move);
}

/* Takes over `copy`, whose roots are filled in. */
static ferry_status upload(ferry_copy **result, ferry_copy *copy, const ferry_options *options) {
    ferry_options chosen;
    struct device_scope scope;
    ferry__choose_root_margins(&copy->graph, (uintptr_t)__builtin_frame_address(0));
    ferry_status status = ferry__binding_open(&copy->binding, &scope, &copy->graph, options, &chosen);
    if (status == FERRY_OK) {
        status = place_and_send(copy, &scope, &chosen);
        if (status == FERRY_OK) status = ferry__refuse_forgotten_pointer(&copy->graph, NULL, 0);
        if (status != FERRY_OK) return_segments(copy, &scope);
        copy->binding.block = copy->segments.all[0].block;
        ferry__binding_leave(&scope);
    }
    if (status == FERRY_OK)
        *result = copy;
    else
        free_copy(copy);
    return status;
}

static ferry_copy *new_copy(size_t root_count) {
    const size_t bytes_each = sizeof(struct root) + sizeof(uint64_t);
    ferry_copy *copy = root_count < ADDRESS_LIMIT ? calloc(1, sizeof *copy + root_count * bytes_each) : NULL;
    if (!copy) return NULL;
    copy->graph = (struct graph){.roots = copy->roots, .root_count = root_count};
    copy->root_places = (uint64_t *)(copy->roots + root_count);
    copy->shape.types = &copy->types;
    copy->alignment = MIN_ALIGNMENT;
    ferry__directory_start(&copy->directory);
    pthread_mutex_init(&copy->lock, NULL);
    return copy;
}

static ferry_status check_root(const char *call, const ferry_root *root) {
    if (!root->type) return ferry__fail_null(call, "the root's type");
    if (!root->host && root->count)
        return ferry__fail(FERRY_BAD_ARGUMENT, "%s: the root is NULL, but its count is %zu", call, root->count);
    if ((unsigned)root->direction > FERRY_DIRECTION_SCRATCH)
        return ferry__fail(FERRY_BAD_ARGUMENT, "%s: %d is not a direction", call, (int)root->direction);
    return FERRY_OK;
}

static ferry_status upload_roots(const char *call, ferry_copy **result, const ferry_root *roots, size_t count,
                                 bool is_const, const ferry_options *options) {
    if (!result) return ferry__fail_null(call, "the argument 'copy'");
    *result = NULL;
    if (!roots && count) return ferry__fail_null(call, "roots");
    for (size_t i = 0; i < count; i++)
        if (check_root(call, &roots[i]) != FERRY_OK) return FERRY_BAD_ARGUMENT;
    ferry_copy *copy = new_copy(count);
    if (!copy) return ferry__fail_no_memory();
    for (size_t i = 0; i < count; i++)
        copy->roots[i] = (struct root){.host = (uintptr_t)roots[i].host,
                                       .count = roots[i].count,
                                       .type = *roots[i].type,
                                       .direction = direction_flags(roots[i].direction),
                                       .is_const = is_const};
    return upload(result, copy, options);
}

ferry_status ferry_upload_as_(ferry_copy **copy, const void *root, size_t count, const ferry_type *type, unsigned flags,
                              const ferry_options *options) {
    const ferry_root only = {.host = root, .count = count, .type = type};
    return upload_roots("ferry_upload", copy, &only, 1, flags & FERRY_SITE_CONST_, options);
}

ferry_status ferry_upload(ferry_copy **copy, const void *root, size_t count, const ferry_type *type,
                          const ferry_options *options) {
    return ferry_upload_as_(copy, root, count, type, 0, options);
}

ferry_status ferry_upload_roots(ferry_copy **copy, ferry_root *roots, size_t root_count, const ferry_options *options) {
    const ferry_status status = upload_roots("ferry_upload_roots", copy, roots, root_count, false, options);
    for (size_t i = 0; roots && i < root_count; i++)
        roots[i].device = status == FERRY_OK ? ferry_device_root(*copy, i) : NULL;
    return status;
}

ferry_status ferry_upload_table_(ferry_copy **copy, const void *table, long long rows, long long width,
                                 const void *lengths, size_t length_size, const ferry_type *element, unsigned flags,
                                 const ferry_options *options) {
    if (!copy) return ferry__fail_null("ferry_upload_rows", "the argument 'copy'");
    *copy = NULL;
    if (!table && rows) return ferry__fail_null("ferry_upload_rows", "the table");
    if (element->size == 0)
        return ferry__fail(FERRY_BAD_ARGUMENT, "ferry_upload_rows: the element size is 0. Pass sizeof **table");
    ferry_copy *fresh = new_copy(1);
    if (!fresh) return ferry__fail_no_memory();
    fresh->roots[0] = (struct root){
        .host = (uintptr_t)table,
        .type = *element,
        .direction = GOES_UP | GOES_DOWN,
        .is_const = flags & FERRY_SITE_CONST_,
        .is_table = true,
        .table = {.rows = rows, .width = width, .lengths = lengths, .length_size = length_size, .site_flags = flags}};
    return upload(copy, fresh, options);
}

ferry_status ferry_upload_rows(ferry_copy **copy, const void *table, size_t rows, size_t element_size,
                               const size_t *lengths, size_t width, const ferry_options *options) {
    /* The type is unknown, so keep the largest alignment that its size allows, up to a cache line's. */
    const ferry_type element = {element_size, min_size(element_size & -element_size, CACHE_LINE), NULL, NULL};
    return ferry_upload_table_(copy, table, (long long)rows, lengths ? 0 : (long long)width, lengths,
                               lengths ? sizeof *lengths : 0, &element, 0, options);
}

void ferry_release(ferry_copy *copy) {
    if (!copy) return;
    /* Nobody is left to tell of a failed transfer. */
    __attribute__((unused)) const ferry_status dropped = ferry_wait(copy);
    struct block blocks[MAX_SEGMENTS];
    size_t count = 0;
    for (size_t s = 1; s < copy->segments.count; s++)
        if (copy->segments.all[s].bytes) blocks[count++] = copy->segments.all[s].block;
    ferry__binding_close(&copy->binding, blocks, count);
    free_copy(copy);
}
