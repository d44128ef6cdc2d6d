#include "methods.h"

#include <stdio.h>
#include <stdlib.h>

static void check_ferry(ferry_status status) { require(status == FERRY_OK, "ferry", ferry_error()); }

static void *upload(struct mover *mover) {
    const struct data *data = mover->data;
    ferry_copy *copy;
    check_ferry(ferry_upload(&copy, data->root, data->root_count, data->shape->family->type(),
                             &(ferry_options){.device = device->ferry_name}));
    mover->state = copy;
    return ferry_device(copy);
}

static void download(struct mover *mover) { check_ferry(ferry_download(mover->state)); }
static void update(struct mover *mover) { check_ferry(ferry_update(mover->state)); }
static void only_upload(struct mover *mover) { upload(mover); }

static void release(struct mover *mover) {
    ferry_release(mover->state);
    mover->state = NULL;
}

static void release_and_idle(struct mover *mover) {
    release(mover);
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static void check_copy(const struct mover *mover, const char *complaint) {
    const struct data *data = mover->data;
    require(checksum_on_device(data, ferry_device(mover->state), 0).before ==
                checksum_on_host(data, data->root, 0).before,
            "ferry", complaint);
}

static double status_bytes(const char *field) {
    char line[128];
    double kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0) kilobytes = strtod(line + strlen(field), NULL);
    if (status) fclose(status);
    return kilobytes * 1024;
}

void time_ferry(struct data *data, struct result *result, int runs) {
    struct mover mover = {.name = "ferry", .data = data, .up = upload, .down = download, .undo = release, .runs = runs};
    const double resident = status_bytes("VmRSS:");
    time_and_check(&mover, &result->up[FERRY], &result->down[FERRY]);
    if (runs == COLD) {
        const ferry_counts counts = ferry_count(mover.state);
        result->pointers = (double)counts.pointers;
        result->host_bytes = status_bytes("VmHWM:") - resident - (device == &CPU_DEVICE ? (double)counts.bytes_up : 0);
    }
    checksum_on_host(data, data->root, 1);
    result->update = median_ms(&mover, NULL, update);
    check_copy(&mover, "the update is wrong");
    if (runs != COLD) {
        mover.runs = runs < 5 ? runs : 5;
        result->upload_after_idle = median_ms(&mover, release_and_idle, only_upload);
    }
    release(&mover);
}

enum { SCATTERED_ROWS = 100, GROWTH = 64 };

static const void *chosen_rows[SCATTERED_ROWS];

static Row *random_row(const struct mover *mover) {
    return (Row *)mover->data->root + random_below(mover->data->root_count);
}

static void grow_one_row(struct mover *mover) {
    Row *row = random_row(mover);
    float *values = realloc(row->values, (row->length + GROWTH) * sizeof *values);
    require(values != NULL, "realloc", "out of memory");
    row->values = values;
    for (int i = 0; i < GROWTH; i++) values[row->length++] = random_value();
    chosen_rows[0] = row;
}

static void change_scattered_rows(struct mover *mover) {
    for (int i = 0; i < SCATTERED_ROWS; i++) {
        Row *row = random_row(mover);
        for (size_t k = 0; k < row->length; k++) row->values[k] = random_value();
        chosen_rows[i] = row;
    }
}

static void update_row(struct mover *mover, const void *row) {
    check_ferry(ferry_update_objects(mover->state, row, 1, ROWS.type()));
}

static void update_one_row(struct mover *mover) { update_row(mover, chosen_rows[0]); }

static void update_rows_singly(struct mover *mover) {
    for (int i = 0; i < SCATTERED_ROWS; i++) update_row(mover, chosen_rows[i]);
}

static void update_rows_at_once(struct mover *mover) {
    check_ferry(ferry_update_each(mover->state, chosen_rows, SCATTERED_ROWS, ROWS.type()));
}

void time_partial_updates(struct data *rows, struct partial_result *result, int runs) {
    struct mover mover = {.data = rows, .runs = runs};
    result->upload = median_ms(&mover, release, only_upload);
    result->scattered_rows = median_ms(&mover, change_scattered_rows, update_rows_at_once);
    check_copy(&mover, "the update of scattered rows is wrong");
    result->scattered_rows_singly = median_ms(&mover, change_scattered_rows, update_rows_singly);
    check_copy(&mover, "the update of single rows is wrong");
    result->one_row_grew = median_ms(&mover, grow_one_row, update_one_row);
    check_copy(&mover, "the update of a row that grew is wrong");
    release(&mover);
}
