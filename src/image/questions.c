#include "image/questions.h"

__thread unsigned ferry_image_asks_ __attribute__((tls_model("initial-exec")));
static _Thread_local struct questioner *current __attribute__((tls_model("initial-exec")));

static void set_questioner(struct questioner *questioner) {
    current = questioner;
    ferry_image_asks_ = (questioner && questioner->see_padding ? FERRY_ASKS_PADDING_ : 0) |
                        (questioner && questioner->see_hash_key ? FERRY_ASKS_HASH_KEYS_ : 0);
}

void ferry__walk_asking(struct walk_result *result, const struct graph *graph, struct questioner *questioner,
                        struct fault *fault) {
    struct questioner *outer = current;
    set_questioner(questioner);
    ferry__walk(result, graph, &questioner->observer, fault);
    set_questioner(outer);
}

void *ferry_say_padding(const ferry_site *site, ferry_address object, size_t size) {
    return current && current->see_padding ? current->see_padding(current, site, (uintptr_t)object, size) : NULL;
}

static void *next_sample(enum probe_method method, const ferry_site *site, ferry_address object, size_t size,
                         size_t room) {
    if (current && current->probe.mask) return ferry__probe_next(&current->probe);
    unsigned char *mask = ferry_say_padding(site, object, size);
    return mask ? ferry__probe_start(&current->probe, method, mask, size, room) : NULL;
}

void *ferry_say_blank(const ferry_site *site, ferry_address object, size_t size, size_t room) {
    return next_sample(PROBE_BY_WRITES, site, object, size, room);
}

void *ferry_say_sample(const ferry_site *site, ferry_address object, size_t size, size_t room) {
    return next_sample(PROBE_BY_READS, site, object, size, room);
}

void ferry_say_dump(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ferry__probe_see_dump(&current->probe, format, &arguments);
    va_end(arguments);
}

void ferry_say_extent(ferry_address field, size_t bytes) {
    ferry__probe_see_extent(&current->probe, (uintptr_t)field, bytes);
}

void ferry_say_hash_key(const ferry_site *site, ferry_address key, size_t bytes, ferry_address item,
                        int (*rehash)(void *item, int moves)) {
    if (current && current->see_hash_key)
        current->see_hash_key(current,
                              &(struct hash_key){site, (uintptr_t)key, bytes, (void *)(uintptr_t)item, rehash});
}
