/* The commonest statements write their slot and their piece straight into the plan. The block is not claimed yet, so
 * the cache misses of many claims can overlap later; see plan/claim.c. */
#ifndef FERRY_QUICK_H
#define FERRY_QUICK_H

#include "describe/statement.h"

struct placer;

/* Each takes an owner's statement with no spare bytes, and leaves to ferry__place_statement what needs more. */
void ferry__place_null(struct placer *placer, uintptr_t slot);
void ferry__place_block(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info);
void ferry__place_table(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info);
/* For `count` slots of the last table, none of which is NULL, and each of which leads to `bytes`. */
void ferry__place_rows(struct placer *placer, uintptr_t slot, size_t count, size_t bytes, uint64_t info);

void ferry__place_statement(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info);

/* The info of a statement that owns nothing, plain numbers or objects has this pattern under the mask. */
#define USUAL_MASK (~(uint64_t)(2 * INFO_TABLE - 1) | 0x7f)
#define USUAL_INFO make_info(SAID_BLOCK, ROLE_OWNER, 0, 0, 0)

#endif
