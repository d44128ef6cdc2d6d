/* The public calls on flat layouts. */
#include "flat/flat.h"

#include "diagnose/verify.h"

#include <stdlib.h>

static void free_flat(ferry_flat *flat) {
    ferry__flat_rows_free(&flat->rows);
    ferry__vector_free(&flat->duplicates);
    ferry__vector_free(&flat->index);
    free(flat);
}

static ferry_status read_and_send(ferry_flat *flat, const struct device_scope *scope, bool verifies) {
    ferry_status status = verifies ? ferry__verify(&flat->graph) : FERRY_OK;
    if (status == FERRY_OK) status = ferry__flat_read(flat, &flat->rows, flat->layout != FERRY_FLAT_JAGGED);
    if (status != FERRY_OK) return status;
    if (flat->rows.totals[ROWS] == 0 && flat->rows.totals[OBJECTS] && flat->layout != FERRY_FLAT_JAGGED)
        return ferry__fail(FERRY_BAD_ARGUMENT, "FERRY_FLATTEN: the descriptions name no array of that element type. "
                                               "Check the type, or add inline arrays with FERRY_INCLUDE");
    if (flat->rows.totals[VALUES] > scope->device->memory_bytes / flat->element_size)
        return ferry__fail(
            FERRY_NO_DEVICE_MEMORY,
            "the values do not fit in the device's memory of %zu bytes. Check the counts, or flatten a part at a time",
            scope->device->memory_bytes);
    const bool is_jagged = flat->layout == FERRY_FLAT_JAGGED;
    const size_t bytes =
        is_jagged ? first_rows_start(flat) + (flat->rows.totals[OBJECTS] + 1) * sizeof(size_t) : offsets_start(flat);
    status = ferry__block_take(scope->device, &scope->saved, bytes, MIN_ALIGNMENT, &flat->binding.block);
    if (status == FERRY_OK) status = ferry__flat_move(flat, scope, FLAT_UPLOAD);
    return status == FERRY_OK && is_jagged ? ferry__flat_send_offsets(flat, scope) : status;
}

static ferry_status flatten(ferry_flat **result, const struct root *root, const ferry_type *element, unsigned flags,
                            ferry_layout layout, const ferry_options *options) {
    if (!result) return ferry__fail_null("FERRY_FLATTEN", "the argument 'flat'");
    *result = NULL;
    if (!root->host && (root->is_table ? root->table.rows != 0 : root->count != 0))
        return ferry__fail_null("FERRY_FLATTEN", "the root");
    if ((unsigned)layout > FERRY_FLAT_INTERLEAVED)
        return ferry__fail(FERRY_BAD_ARGUMENT, "FERRY_FLATTEN: %d is not a ferry_layout", (int)layout);
    if (root->type.size == 0 || root->count > ADDRESS_LIMIT / root->type.size)
        return ferry__fail(FERRY_BAD_ARGUMENT,
                           "FERRY_FLATTEN: the root's count %zu is too large, or its type has no FERRY_DESCRIBE",
                           root->count);
    ferry_flat *flat = malloc(sizeof *flat);
    if (!flat) return ferry__fail_no_memory();
    *flat = (ferry_flat){.root = *root,
                         .graph = {.roots = &flat->root, .root_count = 1},
                         .layout = layout,
                         .element_size = element->size,
                         .element_flags = flags};
    ferry_options chosen;
    struct device_scope scope;
    ferry_status status = ferry__binding_open(&flat->binding, &scope, &flat->graph, options, &chosen);
    if (status == FERRY_OK) {
        status = read_and_send(flat, &scope, chosen.verify);
        if (status != FERRY_OK) ferry__block_return(scope.device, &scope.saved, &flat->binding.block);
        ferry__binding_leave(&scope);
    }
    if (status == FERRY_OK)
        *result = flat;
    else
        free_flat(flat);
    return status;
}

ferry_status ferry_flatten_(ferry_flat **flat, const void *root, size_t count, const ferry_type *type,
                            const ferry_type *element, unsigned flags, ferry_layout layout,
                            const ferry_options *options) {
    const struct root objects = {
        .host = (uintptr_t)root, .count = count, .type = *type, .direction = GOES_UP | GOES_DOWN};
    return flatten(flat, &objects, element, flags, layout, options);
}

ferry_status ferry_flatten_table_(ferry_flat **flat, const void *table, long long rows, const void *lengths,
                                  size_t length_size, const ferry_type *element, unsigned flags,
                                  const ferry_options *options) {
    const struct root only = {
        .host = (uintptr_t)table,
        .count = 1,
        .type = *element,
        .direction = GOES_UP | GOES_DOWN,
        .is_table = true,
        .table = {.rows = rows, .lengths = lengths, .length_size = length_size, .site_flags = flags}};
    return flatten(flat, &only, element, flags, FERRY_FLAT_JAGGED, options);
}

ferry_flat_view ferry_flat_device(const ferry_flat *flat) {
    if (!flat) return (ferry_flat_view){0};
    const uint64_t base = flat->binding.block.address;
    ferry_flat_view view = {.values = (void *)base,
                            .value_count = flat->rows.totals[VALUES],
                            .rows = flat->rows.totals[ROWS],
                            .objects = flat->rows.totals[OBJECTS]};
    if (flat->layout == FERRY_FLAT_JAGGED) {
        view.offsets = (const size_t *)(base + offsets_start(flat));
        view.first_rows = (const size_t *)(base + first_rows_start(flat));
    } else if (view.objects) {
        view.width = view.value_count / view.objects;
    }
    return view;
}

static ferry_status move(ferry_flat *flat, enum flat_movement movement) {
    struct device_scope scope;
    ferry_status status = ferry__binding_enter(&flat->binding, &scope);
    if (status != FERRY_OK) return status;
    status = ferry__flat_check_shape(flat, movement);
    if (status == FERRY_OK && movement == FLAT_DOWNLOAD) status = ferry__flat_check_duplicates(flat, &scope);
    if (status == FERRY_OK) status = ferry__flat_move(flat, &scope, movement);
    ferry__binding_leave(&scope);
    return status;
}

ferry_status ferry_flat_update(ferry_flat *flat) {
    return flat ? move(flat, FLAT_UPDATE) : ferry__fail_null("ferry_flat_update", "the layout");
}

ferry_status ferry_flat_download(ferry_flat *flat) {
    return flat ? move(flat, FLAT_DOWNLOAD) : ferry__fail_null("ferry_flat_download", "the layout");
}

void ferry_flat_release(ferry_flat *flat) {
    if (!flat) return;
    ferry__binding_close(&flat->binding, NULL, 0);
    free_flat(flat);
}

ferry_status ferry_check_flat_launch_(const ferry_flat *flat, const char *(*pending)(void)) {
    return flat ? ferry__binding_check_launch(&flat->binding, pending) : FERRY_OK;
}
