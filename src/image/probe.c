#include "image/probe.h"

#include <float.h>
#include <stdlib.h>

/* A sample is filled with a byte that makes a valid bool and a normal float or double. The two changes together flip
 * each of its bits. A bool shows itself at the first, and so never gets the second. */
enum { FILLER = 1, FIRST_CHANGE = 0, SECOND_CHANGE = 0xff };
enum { BLANK = 0xff, USED = 0xff };
/* The work is quadratic in the number of fields. The bytes that are left after so many values count as used. */
enum { MOST_COMPARED_VALUES = 1 << 21 };
enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

typedef float short_vector __attribute__((vector_size(16)));

struct value {
    unsigned char bytes[sizeof(short_vector)];
    unsigned char size; /* of the field; 0 for a bit-field */
};

static void mark_used(struct probe *probe, size_t offset, size_t bytes) {
    memset(probe->mask + offset, USED, min_size(bytes, probe->size - offset));
}

static void *finish(struct probe *probe) {
    if (probe->is_in_doubt || probe->is_out_of_memory) mark_used(probe, 0, probe->size);
    free(probe->block);
    ferry__vector_free(&probe->values);
    *probe = (struct probe){.is_out_of_memory = probe->is_out_of_memory};
    return NULL;
}

void *ferry__probe_start(struct probe *probe, enum probe_method method, unsigned char *mask, size_t size, size_t room) {
    const size_t alignment = room & -room;
    probe->method = method;
    probe->mask = memset(mask, 0, size);
    probe->size = size;
    probe->changed_byte = NOWHERE;
    probe->is_out_of_memory |= !(probe->block = malloc(room + alignment));
    if (!probe->block) return finish(probe);
    probe->sample = (unsigned char *)round_up((uintptr_t)probe->block, alignment);
    return memset(probe->sample, method == PROBE_BY_WRITES ? BLANK : FILLER, room);
}

static void *change_next_byte(struct probe *probe) {
    size_t at = probe->changed_byte;
    if (at != NOWHERE && !probe->mask[at] && probe->sample[at] == FIRST_CHANGE) {
        probe->sample[at] = SECOND_CHANGE;
        return probe->sample;
    }
    if (at != NOWHERE) probe->sample[at] = FILLER;
    for (at = at == NOWHERE ? 0 : at + 1; at < probe->size && probe->mask[at];) at++;
    const bool is_too_slow = probe->compared_values > MOST_COMPARED_VALUES;
    if (is_too_slow) mark_used(probe, at, probe->size);
    if (is_too_slow || at == probe->size) return finish(probe);
    probe->changed_byte = at;
    probe->sample[at] = FIRST_CHANGE;
    return probe->sample;
}

void *ferry__probe_next(struct probe *probe) {
    if (probe->method == PROBE_BY_WRITES)
        for (size_t i = 0; i < probe->size; i++) probe->mask[i] = probe->sample[i] == BLANK ? 0 : USED;
    if (!probe->values.count || probe->is_in_doubt || probe->is_out_of_memory) return finish(probe);
    probe->next_value = 0;
    return change_next_byte(probe);
}

void ferry__probe_see_extent(struct probe *probe, uintptr_t field, size_t bytes) {
    const size_t offset = field - (uintptr_t)probe->sample;
    if (offset > probe->size)
        probe->is_in_doubt = true;
    else if (probe->changed_byte == NOWHERE)
        mark_used(probe, offset, bytes ? bytes : probe->size);
}

/* The specifier is OpenCL's, such as "v4hlf" for four floats. */
static size_t vector_bytes(const char *specifier) {
    char *length;
    const size_t count = strtoul(specifier + 1, &length, 10);
    if (length[0] == 'l') return count * 8;
    if (length[0] != 'h') return 0;
    return count * (length[1] == 'h' ? 1 : length[1] == 'l' ? 4 : 2);
}

/* Takes a value by its specifier, which follows the percent sign. Returns the fewest bytes that such a field has, or 0
 * if the specifier is unknown. */
static size_t take_value(const char *specifier, va_list *arguments, struct value *value) {
#define TAKE(type) memcpy(value->bytes, &(type){va_arg(*arguments, type)}, sizeof(type))
    const char conversion = specifier[strspn(specifier, ".0123456789hlztj")];
    if (conversion == 'v' && vector_bytes(specifier) == sizeof(short_vector)) {
        const short_vector vector = va_arg(*arguments, short_vector);
        memcpy(value->bytes, &vector, sizeof vector);
        return sizeof vector;
    }
    if (conversion == 'L' && specifier[1] == 'f') {
        memcpy(value->bytes, &(long double){va_arg(*arguments, long double)}, LONG_DOUBLE_BYTES);
        return LONG_DOUBLE_BYTES;
    }
    if (conversion == 'f') {
        /* A double of the sample is far too small to be a float. */
        const double real = va_arg(*arguments, double);
        const bool is_float = real > 1e-60 || real < -1e-60;
        memcpy(value->bytes, is_float ? (void *)&(float){(float)real} : &real, is_float ? sizeof(float) : sizeof real);
        return is_float ? sizeof(float) : sizeof real;
    }
    if (conversion == 'p' || conversion == 's') return TAKE(void *), sizeof(void *);
    if (!conversion || !strchr("cdiu", conversion)) return 0;
    if (strchr("lztj", specifier[0])) return TAKE(uint64_t), 1;
    return TAKE(unsigned), 1;
#undef TAKE
}

/* A field's size is the number of fillers that it shows. Too few mean that bits were lost on the way, as those of a
 * long double are under valgrind. */
static void add_value(struct probe *probe, struct value value, size_t fewest_bytes, bool is_bit_field) {
    while (!is_bit_field && value.size < sizeof value.bytes && value.bytes[value.size] == FILLER) value.size++;
    probe->is_in_doubt |= !fewest_bytes || (!is_bit_field && value.size < fewest_bytes);
    struct value *kept = ferry__vector_add(&probe->values, sizeof value, 1);
    if (kept)
        *kept = value;
    else
        probe->is_out_of_memory = true;
}

/* The rest of a field that has changed needs no rounds of its own. */
static void compare_value(struct probe *probe, const struct value *value) {
    const struct value *before = (struct value *)probe->values.items + probe->next_value++;
    probe->compared_values++;
    if (memcmp(value->bytes, before->bytes, sizeof value->bytes) == 0) return;
    size_t same = 0;
    while (value->bytes[same] == before->bytes[same]) same++;
    mark_used(probe, probe->changed_byte, before->size > same ? before->size - same : 1);
}

static bool skip_text(const char **format, const char *text) {
    const bool is_there = strncmp(*format, text, strlen(text)) == 0;
    if (is_there) *format += strlen(text);
    return is_there;
}

static bool is_punctuation(const char *format) {
    static const char *const formats[] = {"%s%s %s =", " {\n", "%s}\n", "}\n", "%s", "%s%s"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcmp(format, formats[i]) == 0) return true;
    return false;
}

void ferry__probe_see_dump(struct probe *probe, const char *format, va_list *arguments) {
    const bool is_bit_field = skip_text(&format, "%s%s %s : %zu = ");
    if (!is_bit_field && !skip_text(&format, "%s%s %s = ")) {
        probe->is_in_doubt |= !is_punctuation(format);
        return;
    }
    /* The indent, the type and the name come first. */
    for (int text = 0; text < 3; text++) (void)va_arg(*arguments, const char *);
    if (is_bit_field) (void)va_arg(*arguments, size_t);
    struct value value = {0};
    const bool has_specifier = skip_text(&format, "%") || skip_text(&format, "\"%");
    const size_t fewest_bytes = has_specifier ? take_value(format, arguments, &value) : 0;
    if (probe->changed_byte == NOWHERE)
        add_value(probe, value, fewest_bytes, is_bit_field);
    else
        compare_value(probe, &value);
}
