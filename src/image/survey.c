#include "image/survey.h"

#include "base/inspector.h"
#include "diagnose/forgotten.h"
#include "image/blocks.h"
#include "image/fields.h"
#include "image/layouts.h"
#include "image/questions.h"
#include "image/suspects.h"

struct surveyor {
    struct questioner questioner;
    struct survey *survey;
    struct snapshot *snapshot;
    struct walker *walker;
    struct key_table statements, types;
    struct array_cache listed_arrays;
    struct suspects suspects;
    uintptr_t last_slot;
    bool is_automatic;
    ferry_status status;
};

static NOINLINE void list_field(struct surveyor *surveyor, const struct edge *edge) {
    if (!ferry__key_table_add(&surveyor->statements, edge_key(edge), 1)) ferry__walk_no_memory(surveyor->walker);
    struct field field;
    ferry__field_of(&field, surveyor->walker, edge);
    field.place = ferry__snapshot_offset(surveyor->snapshot, edge->slot);
    /* An automatic statement depends on where the data lies, and so differs after a load. Its type's fields say more.
     */
    if (edge->site->flags & FERRY_SITE_AUTOMATIC_)
        surveyor->is_automatic = true;
    else if (field.place != NOWHERE)
        ferry__field_write(&surveyor->survey->schema, "pointer", &field);
}

static struct key type_key(const ferry_type *type) { return (struct key){(uintptr_t)type->describe, type->size}; }

static NOINLINE void list_type(struct surveyor *surveyor, const ferry_type *type) {
    if (!ferry__key_table_add(&surveyor->types, type_key(type), 1)) ferry__walk_no_memory(surveyor->walker);
    ferry__padding_expect(&surveyor->survey->padding, surveyor->walker, type);
    ferry__layout_list(&surveyor->survey->schema, type);
    surveyor->is_automatic |= is_automatic_type(type);
}

static bool see_edge(struct observer *observer, struct walker *walker, const struct edge *edge) {
    struct surveyor *surveyor = (struct surveyor *)observer;
    const ferry_type *described = described_type(edge);
    surveyor->walker = walker;
    if (shows_field(edge, surveyor->last_slot) && !key_table_find(&surveyor->statements, edge_key(edge)))
        list_field(surveyor, edge);
    surveyor->last_slot = edge->slot;
    if (edge->described && edge->count && !key_table_find(&surveyor->types, type_key(described)))
        list_type(surveyor, described);
    if (edge->described && !ferry__suspects_scan(&surveyor->suspects, edge->first, edge->count, edge->described))
        ferry__walk_no_memory(walker);
    return described || edge->kind == EDGE_MEMBER || edge->kind == EDGE_SIZE;
}

static NOINLINE void list_array(struct surveyor *surveyor, const struct plain_array *array) {
    cache_array(&surveyor->listed_arrays, array);
    if (key_table_find(&surveyor->statements, array_key(array))) return;
    const struct edge edge = array_edge(array);
    list_field(surveyor, &edge);
}

static void see_array(struct observer *observer, struct walker *walker, const struct plain_array *array) {
    struct surveyor *surveyor = (struct surveyor *)observer;
    if (!is_cached(&surveyor->listed_arrays, array)) list_array(surveyor, array);
    (void)walker;
}

static void *see_padding(struct questioner *questioner, const ferry_site *site, uintptr_t object, size_t size) {
    struct surveyor *surveyor = (struct surveyor *)questioner;
    return ferry__padding_ask(&surveyor->survey->padding, surveyor->walker, site, object, size);
}

/* A load renews the hash of a key that holds a pointer. */
static void see_hash_key(struct questioner *questioner, const struct hash_key *key) {
    struct surveyor *surveyor = (struct surveyor *)questioner;
    const unsigned roles = ferry__snapshot_roles(surveyor->snapshot, key->key, key->bytes) & ~(1u << ROLE_KEEP);
    if (!roles || surveyor->status != FERRY_OK) return;
    surveyor->survey->has_pointer_keys = true;
    const char *cause =
        roles & (1u << ROLE_HOST_ONLY | 1u << ROLE_DEVICE_ONLY)
            ? "holds a pointer that an image stores as NULL. Describe what it points to, or use a number as the key"
        : !key->rehash(key->item, false) ? "holds a pointer, which a load changes, and the table has a hash function "
                                           "of its own, so a load cannot recompute the hash. Use a number as the key"
                                         : NULL;
    if (!cause) return;
    surveyor->status = ferry__fail(FERRY_BAD_DESCRIPTION, "the key of %s %s (%s:%d)", key->site->text, cause,
                                   key->site->file, key->site->line);
    ferry__walk_stop(surveyor->walker);
}

ferry_status ferry__survey(struct survey *survey, struct snapshot *snapshot) {
    const struct field root = {.count = SIZE_MAX, .target = ferry__root_target(&snapshot->graph->roots[0].type)};
    ferry__field_write(&survey->schema, "root", &root);
    /* The walk lists described types. A root without pointers has fields too, if it came from FERRY_TYPE_OF. */
    const ferry_type *root_type = &snapshot->graph->roots[0].type;
    if (!root_type->describe && root_type->name) ferry__layout_list(&survey->schema, root_type);
    struct surveyor surveyor = {
        .questioner = {.observer = {.see = see_edge, .see_array = see_array, .allows_restart = true},
                       .see_padding = see_padding,
                       .see_hash_key = see_hash_key},
        .survey = survey,
        .snapshot = snapshot,
        .suspects.snapshot = snapshot};
    struct fault fault = {0};
    struct walk_result result;
    ferry__walk_asking(&result, snapshot->graph, &surveyor.questioner, &fault);
    ferry__walk_result_free(&result);
    ferry__key_table_free(&surveyor.statements);
    ferry__key_table_free(&surveyor.types);
    ferry__key_table_free(&surveyor.suspects.types);
    ferry_status status = fault.status == FERRY_OK ? surveyor.status : ferry__fail(fault.status, "%s", fault.cause);
    if (status == FERRY_OK && surveyor.questioner.probe.is_out_of_memory) status = ferry__fail_no_memory();
    if (status == FERRY_OK)
        status = ferry__refuse_forgotten_pointer(snapshot->graph, surveyor.suspects.objects, surveyor.suspects.count);
    if (status == FERRY_OK) status = ferry__padding_locate(&survey->padding, snapshot);
    if (status == FERRY_OK && current_inspector() && surveyor.is_automatic)
        status = ferry__blocks_list(&survey->records, snapshot);
    return status;
}

void ferry__survey_free(struct survey *survey) {
    ferry__vector_free(&survey->schema.text);
    ferry__vector_free(&survey->records);
    ferry__padding_free(&survey->padding);
}
