#include "diagnose/forgotten.h"

#include "base/arena.h"
#include "base/inspector.h"
#include "base/os.h"
#include "base/readable.h"
#include "device/device.h"
#include "diagnose/coverage.h"
#include "diagnose/evidence.h"
#include "diagnose/path_walk.h"
#include "diagnose/statements.h"

#include <stdio.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#endif

/* Of a large object, only so many words at each end are looked at. */
enum { END_WORDS = 32, SEEN_WORDS = 2 * END_WORDS, FEWEST_AGREEING = 3, MOST_SIBLINGS = 8 };

struct search {
    struct sample sample;
    const struct graph *graph;
    uint64_t words[SAMPLE_OBJECTS * SEEN_WORDS]; /* the objects' words, one object after the other */
    size_t first_word[SAMPLE_OBJECTS + 1];
    uint64_t named[SAMPLE_KINDS], judged[SAMPLE_KINDS]; /* a bit for each word */
    struct vector statements, mappings;
    bool is_out_of_memory;
};

static size_t word_count(const struct sample_kind *kind) {
    return min_size(kind->type.size / POINTER_BYTES, SEEN_WORDS);
}

static size_t offset_of_word(const struct sample_kind *kind, size_t word) {
    return (word < END_WORDS ? word : kind->type.size / POINTER_BYTES - word_count(kind) + word) * POINTER_BYTES;
}

/* The copy holds padding and unset fields, which valgrind must not complain of. */
static void copy_words(struct search *search) {
    const struct sample *sample = &search->sample;
    size_t used = 0;
    for (size_t i = 0; i < sample->object_count; i++) {
        const struct sample_object *object = &sample->objects[i];
        const struct sample_kind *kind = &sample->kinds[object->kind];
        const size_t size = object->direction & GOES_UP && kind->type.alignment >= POINTER_BYTES ? object->size : 0;
        search->first_word[i] = used;
        for (size_t word = 0; word < word_count(kind) && offset_of_word(kind, word) + POINTER_BYTES <= size; word++)
            search->words[used++] = load_word(object->first + offset_of_word(kind, word));
    }
    search->first_word[sample->object_count] = used;
#ifdef VALGRIND_MAKE_MEM_DEFINED
    (void)VALGRIND_MAKE_MEM_DEFINED(search->words, used * sizeof *search->words);
#else
    ferry__peek(search->words, (uintptr_t)search->words, used * sizeof *search->words);
#endif
}

/* 0 if the object has no such word. */
static uint64_t word_of_object(const struct search *search, size_t object, const struct suspect *suspect) {
    const size_t at = search->first_word[object] + suspect->word;
    return search->sample.objects[object].kind == suspect->kind && at < search->first_word[object + 1]
               ? search->words[at]
               : 0;
}

static void note_named_words(struct search *search) {
    const struct sample *sample = &search->sample;
    memset(search->named, 0, sizeof search->named);
    memset(search->judged, 0, sizeof search->judged);
    for (const struct mention *mention = sample->mentions; mention < sample->mentions + sample->mention_count;
         mention++) {
        if (!mention->bytes || !is_in_own_object(sample, mention)) continue;
        const struct sample_object *object = &sample->objects[mention->object];
        const struct sample_kind *kind = &sample->kinds[object->kind];
        const size_t from = mention->slot - object->first;
        for (size_t word = min_size(from / POINTER_BYTES, END_WORDS);
             word < word_count(kind) && offset_of_word(kind, word) < from + mention->bytes; word++)
            if (offset_of_word(kind, word) + POINTER_BYTES > from) search->named[object->kind] |= (uint64_t)1 << word;
    }
}

static bool could_be_named(struct search *search, const struct suspect *suspect) {
    const struct coverage coverage = {&search->sample, &search->statements};
    if (!search->statements.items && !ferry__statements_list(&search->statements)) search->is_out_of_memory = true;
    if (!search->is_out_of_memory && !ferry__could_name_any_word(&coverage, suspect->kind))
        return ferry__could_name_word(&coverage, suspect);
    search->judged[suspect->kind] = UINT64_MAX;
    return true;
}

/* ---- Is it a pointer? ---- */

enum answer { NO, YES, NOT_KNOWN };

static enum answer is_pointer_field(const ferry_type *type, size_t offset) {
    size_t count = 0;
    const ferry_inspector *inspector = current_inspector();
    const ferry_field *fields = inspector && type->describe ? inspector->fields(type, &count) : NULL;
    for (const ferry_field *field = fields; field && field < fields + count; field++)
        if (offset - field->offset < field->size * max_size(field->count, 1))
            return field->kind == FERRY_FIELD_OTHER ? NOT_KNOWN : field->kind >= FERRY_FIELD_POINTER ? YES : NO;
    return fields ? NO : NOT_KNOWN;
}

/* Pinned and managed memory is as good on the device as on the host. */
static bool is_host_address(const struct search *search, uint64_t value) {
    char byte;
    return value >= WINDOW && value < ADDRESS_LIMIT && ferry__peek(&byte, value, 1) &&
           (search->graph->is_saved || !ferry__cuda_owns(value));
}

static bool is_parent(const struct sample *sample, uintptr_t address, size_t object) {
    for (const struct mention *mention = sample->mentions; mention < sample->mentions + sample->mention_count;
         mention++)
        if (mention->target == sample->objects[object].first && sample->objects[mention->object].first == address)
            return address != mention->target;
    return false;
}

/* An unset word often holds the address of an array that was just allocated, or of the one that lay there before. So of
 * the graph's own addresses, only a pointer back to the parent says much. */
static enum evidence weigh_word(const struct search *search, size_t object, uint64_t value) {
    const struct sample *sample = &search->sample;
    if (!has_address_form(value) || !is_host_address(search, value)) return EVIDENCE_NONE;
    if (is_parent(sample, value, object)) return EVIDENCE_ENOUGH;
    /* This may be an int, with half of an old pointer in the padding after it. */
    if (value % sizeof(int) && (uint32_t)value < MIB) return EVIDENCE_NONE;
    for (size_t i = 0; i < sample->block_count; i++)
        if (holds(&sample->blocks[i], value))
            return value == sample->blocks[i].first && sample->blocks[i].kind == NO_KIND ? EVIDENCE_NONE
                                                                                         : EVIDENCE_WEAK;
    enum evidence best = EVIDENCE_NONE;
    size_t siblings = 0;
    for (size_t i = 0; i < sample->mention_count && siblings < MOST_SIBLINGS; i++) {
        if (sample->mentions[i].object != (int)object || !sample->mentions[i].target) continue;
        const enum evidence evidence = ferry__weigh_address(value, sample->mentions[i].target, &search->mappings);
        if (evidence > best) best = evidence;
        siblings++;
    }
    return siblings ? best : ferry__weigh_address(value, 0, &search->mappings);
}

/* Whether the bytes hold a string of two letters or more that starts where an array of char could. */
static bool holds_text(const unsigned char *bytes, size_t size) {
    for (size_t start = 0, end; start < size; start += sizeof(int)) {
        for (end = start; end < size && bytes[end] >= ' ' && bytes[end] <= '~';) end++;
        if (end - start >= 2 && (end == size || bytes[end] == '\0')) return true;
    }
    return false;
}

/* Whether the word may be the unused end of an inline string, or the object holds old addresses elsewhere. */
static bool may_be_unset(const struct search *search, size_t object, const struct suspect *suspect) {
    const uint64_t *words = search->words + search->first_word[object], named = search->named[suspect->kind];
    size_t first = suspect->word;
    while (first > 0 && !(named >> (first - 1) & 1)) first--;
    for (size_t word = first; word < suspect->word; word++)
        if (holds_text((const unsigned char *)&words[word],
                       has_address_form(words[word]) ? sizeof(int) : POINTER_BYTES))
            return true;
    for (size_t word = 0; word < search->first_word[object + 1] - search->first_word[object]; word++) {
        /* An aligned value is not half of a pointer in the padding after an int. */
        const bool is_whole =
            has_address_form(words[word]) && words[word] % POINTER_BYTES == 0 && (uint32_t)words[word] >= MIB;
        if (is_whole && !(named >> word & 1) && weigh_word(search, object, words[word]) == EVIDENCE_NONE &&
            is_host_address(search, words[word]))
            return true;
    }
    return false;
}

static bool is_repeated(const struct search *search, size_t object, const struct suspect *suspect) {
    for (size_t earlier = 0; earlier < object; earlier++)
        if (word_of_object(search, earlier, suspect) == word_of_object(search, object, suspect)) return true;
    return false;
}

/* A save that misses a pointer loses data without a sign, so it needs less: any live allocation, or a constant. But the
 * stack is full of old addresses of constants. */
static bool decides_alone(const struct search *search, size_t object, uint64_t value, enum evidence evidence) {
    if (!search->graph->is_saved) return evidence == EVIDENCE_ENOUGH;
    if (evidence >= EVIDENCE_STRONG) return true;
    const struct mapping *target = ferry__mapping_at(&search->mappings, value);
    return target && !target->writable &&
           ferry__mapping_at(&search->mappings, search->sample.objects[object].first) !=
               ferry__mapping_at(&search->mappings, (uintptr_t)__builtin_frame_address(0));
}

static int find_witness_by_values(struct search *search, const struct suspect *suspect) {
    const struct sample *sample = &search->sample;
    const struct sample_kind *kind = &sample->kinds[suspect->kind];
    if (!search->mappings.items && !ferry__os_mappings(&search->mappings)) return -1;
    size_t against = 0, addresses = 0, strong = 0;
    int witness = -1, sole_witness = -1;
    bool is_scattered = false; /* over several mappings, as old addresses are */
    for (size_t i = sample->object_count; i-- > 0;) {
        const uint64_t value = word_of_object(search, i, suspect);
        /* An array of plain structs may be wholly unset, so there even a zero speaks against a pointer. */
        if (sample->objects[i].kind != suspect->kind || (!value && kind->type.describe)) continue;
        const enum evidence evidence = weigh_word(search, i, value);
        if (evidence == EVIDENCE_NONE) {
            against++;
            continue;
        }
        const bool is_doubtful = may_be_unset(search, i, suspect), is_new = !is_repeated(search, i, suspect);
        addresses += is_new && (!is_doubtful || evidence >= EVIDENCE_STRONG);
        strong += is_new && evidence >= EVIDENCE_STRONG;
        is_scattered |=
            witness >= 0 && ferry__mapping_at(&search->mappings, value) !=
                                ferry__mapping_at(&search->mappings, word_of_object(search, (size_t)witness, suspect));
        witness = (int)i;
        if (!is_doubtful && decides_alone(search, i, value, evidence)) sole_witness = (int)i;
    }
    const bool is_usual = addresses >= FEWEST_AGREEING && addresses * 4 >= kind->objects * 3 &&
                          (strong || (kind->type.describe && !is_scattered));
    if (against * 7 <= addresses && (is_usual || strong >= FEWEST_AGREEING)) return witness;
    return against == 0 ? sole_witness : -1;
}

/* An object that shows the suspect to be a pointer, or -1. */
static int find_witness(struct search *search, const struct suspect *suspect) {
    const enum answer is_pointer = is_pointer_field(&search->sample.kinds[suspect->kind].type, suspect->offset);
    for (size_t i = 0; i < search->sample.object_count && is_pointer == YES; i++)
        if (is_host_address(search, word_of_object(search, i, suspect))) return (int)i;
    return is_pointer == NOT_KNOWN ? find_witness_by_values(search, suspect) : -1;
}

/* ---- The verdict ---- */

static void write_cause(char *cause, const struct sample_kind *kind, size_t offset, uint64_t value) {
    const ferry_inspector *inspector = current_inspector();
    char field[128];
    if (!kind->type.describe)
        snprintf(cause, CAUSE_BYTES,
                 "holds the host address %#jx at offset %zu, but its type is not described. Describe the type, and use "
                 "FERRY_ARRAY_OF; use FERRY_ROWS for a table, or FERRY_BYTES to copy the address unchanged",
                 (uintmax_t)value, offset);
    else if (inspector && inspector->name_field(&kind->type, offset, field, sizeof field))
        snprintf(cause, CAUSE_BYTES,
                 "the field '%s' of %.128s, at offset %zu, holds the host address %#jx, but is not described. Describe "
                 "that pointer, or mark it FERRY_HOST_ONLY or FERRY_KEEP",
                 field, kind->type.name, offset, (uintmax_t)value);
    else
        snprintf(cause, CAUSE_BYTES,
                 "%.128s holds the host address %#jx at offset %zu, but that is not described. Describe the pointer, "
                 "or mark it FERRY_HOST_ONLY or FERRY_KEEP. If it is not a pointer, initialise the field",
                 kind->type.name, (uintmax_t)value, offset);
}

static ferry_status refuse_unless_named(const struct search *search, const struct suspect *suspect, size_t witness) {
    const uintptr_t address = search->sample.objects[witness].first + suspect->offset;
    struct path_walk paths = {.sought = address};
    struct fault fault = {0};
    ferry__path_walk(&paths, search->graph, &fault);
    const size_t step = ferry__path_walk_holder(&paths, paths.steps.count, address);
    ferry_status status = fault.status == FERRY_NO_MEMORY ? ferry__fail_no_memory() : FERRY_OK;
    if (fault.status == FERRY_OK && !paths.has_ended && step != NOWHERE) {
        char cause[CAUSE_BYTES];
        write_cause(cause, &search->sample.kinds[suspect->kind], suspect->offset,
                    word_of_object(search, witness, suspect));
        status = ferry__path_walk_fail(&paths, step, address, FERRY_BAD_DESCRIPTION, cause);
    }
    ferry__path_walk_free(&paths);
    return status;
}

/* With debug information, a program that lies at low addresses is checked too. */
static bool is_suspect(uint64_t value) {
    return has_address_form(value) || (current_inspector() && value >= MIB && value <= UINT32_MAX);
}

static ferry_status judge_object(struct search *search, size_t object) {
    const int kind = search->sample.objects[object].kind;
    for (size_t word = 0; word < search->first_word[object + 1] - search->first_word[object]; word++) {
        const uint64_t value = search->words[search->first_word[object] + word];
        if ((search->named[kind] | search->judged[kind]) >> word & 1 || !is_suspect(value)) continue;
        search->judged[kind] |= (uint64_t)1 << word;
        const struct suspect suspect = {kind, word, offset_of_word(&search->sample.kinds[kind], word)};
        bool is_any_readable = false;
        for (size_t i = object, tries = 0; i < search->sample.object_count && !is_any_readable && tries < 2; i++) {
            if (!is_suspect(word_of_object(search, i, &suspect))) continue;
            is_any_readable = is_host_address(search, word_of_object(search, i, &suspect));
            tries++;
        }
        const int witness = !is_any_readable || could_be_named(search, &suspect) ? -1 : find_witness(search, &suspect);
        const ferry_status status = witness < 0 ? FERRY_OK : refuse_unless_named(search, &suspect, (size_t)witness);
        if (status != FERRY_OK) return status;
    }
    return search->is_out_of_memory ? ferry__fail_no_memory() : FERRY_OK;
}

/* The search does not come from malloc. The program could get it next, with addresses of its data still in it, and so
 * large a block makes a small heap grow and shrink in each call. */
ferry_status ferry__refuse_forgotten_pointer(const struct graph *graph, const struct sample_request *requests,
                                             size_t request_count) {
    struct arena arena = {0};
    struct search *search = ferry__arena_take(&arena, sizeof *search);
    if (!search) return ferry__fail_no_memory();
    search->graph = graph;
    search->statements = search->mappings = (struct vector){0};
    search->is_out_of_memory = false;
    ferry__sample_take(&search->sample, graph, requests, request_count);
    copy_words(search);
    note_named_words(search);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < search->sample.object_count && status == FERRY_OK; i++) status = judge_object(search, i);
    ferry__vector_free(&search->statements);
    ferry__vector_free(&search->mappings);
    ferry__arena_free(&arena);
    return status;
}
