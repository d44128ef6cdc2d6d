/* Receives what descriptions say only to a save or a load: where padding is, and which bytes are keys of a hash table.
 */
#ifndef FERRY_IMAGE_QUESTIONS_H
#define FERRY_IMAGE_QUESTIONS_H

#include "describe/observer.h"
#include "image/probe.h"

struct hash_key {
    const ferry_site *site;
    uintptr_t key;
    size_t bytes;
    void *item;
    int (*rehash)(void *item, int moves);
};

/* An observer that also asks. The two functions stand for ferry_say_padding and ferry_say_hash_key, and may be NULL. */
struct questioner {
    struct observer observer;
    void *(*see_padding)(struct questioner *questioner, const ferry_site *site, uintptr_t object, size_t size);
    void (*see_hash_key)(struct questioner *questioner, const struct hash_key *key);
    struct probe probe; /* for descriptions that clang compiled */
};

/* As ferry__walk. */
void ferry__walk_asking(struct walk_result *result, const struct graph *graph, struct questioner *questioner,
                        struct fault *fault);

#endif
