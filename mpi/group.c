#include "group.h"

#include "deadlock.h"
#include "rank_status.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEFAULT_THREADS = 16 };

ferry_status ferry__mpi_refuse(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return ferry_set_error(FERRY_BAD_ARGUMENT, message);
}

/* The place may be a `T **`. */
void ferry__mpi_clear(void **root, size_t *count) {
    if (root) memset((void *)root, 0, sizeof *root);
    if (count) *count = 0;
}

void ferry__mpi_drop(void **root, size_t *count) {
    if (root) ferry_unload(*root);
    ferry__mpi_clear(root, count);
}

static ferry_status check_communicator(MPI_Comm communicator) {
    int has_started, has_ended, is_inter = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return ferry__mpi_refuse("ferry_mpi_open: call it between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) return ferry__mpi_refuse("ferry_mpi_open: the communicator is MPI_COMM_NULL");
    MPI_Comm_test_inter(communicator, &is_inter);
    return is_inter ? ferry__mpi_refuse("ferry_mpi_open: this is an intercommunicator. Call MPI_Intercomm_merge first")
                    : FERRY_OK;
}

enum { CHANNELS = 5 };

static MPI_Comm *channel(ferry_mpi *mpi, int index) {
    MPI_Comm *const channels[CHANNELS] = {&mpi->pairs, &mpi->replies, &mpi->rings, &mpi->probes, &mpi->together};
    return channels[index];
}

/* These calls run under the caller's error handler, which may return. All ranks go on only if all succeeded. */
static ferry_status agree_on(MPI_Comm communicator, int error) {
    int all_succeeded = error == MPI_SUCCESS;
    const int own_error = MPI_Allreduce(MPI_IN_PLACE, &all_succeeded, 1, MPI_INT, MPI_LAND, communicator);
    if (error == MPI_SUCCESS) error = own_error;
    if (error == MPI_SUCCESS)
        return all_succeeded ? FERRY_OK : ferry_set_error(FERRY_PEER_FAILED, "ferry_mpi_open failed on another rank");
    char reason[MPI_MAX_ERROR_STRING] = "", message[sizeof reason + 64];
    MPI_Error_string(error, reason, &(int){0});
    snprintf(message, sizeof message, "ferry_mpi_open: MPI cannot make a communicator: %s", reason);
    return ferry_set_error(FERRY_IO_FAILED, message);
}

/* Takes the result of the call that made `*made`. From here on, a failure of MPI ends the job. */
static ferry_status adopt(MPI_Comm communicator, int error, MPI_Comm *made) {
    if (error == MPI_SUCCESS)
        MPI_Comm_set_errhandler(*made, MPI_ERRORS_ARE_FATAL);
    else
        *made = MPI_COMM_NULL;
    return agree_on(communicator, error);
}

/* Ranks may be bound to cores of their own, or all be free to use the same ones. */
static void look_at_machine(ferry_mpi *mpi, MPI_Comm machine) {
    int neighbours;
    MPI_Comm_rank(machine, &mpi->local_rank);
    MPI_Comm_size(machine, &neighbours);
    cpu_set_t mine, all;
    if (sched_getaffinity(0, sizeof mine, &mine) != 0) CPU_ZERO(&mine);
    MPI_Allreduce(&mine, &all, sizeof all, MPI_BYTE, MPI_BOR, machine);
    const int share = CPU_COUNT(&all) / neighbours, most = share < CPU_COUNT(&mine) ? share : CPU_COUNT(&mine);
    mpi->threads = most > 1 ? most : 1;
}

static ferry_status open_channels(ferry_mpi *mpi, MPI_Comm communicator) {
    ferry_status status = FERRY_OK;
    MPI_Comm machine = MPI_COMM_NULL;
    for (int i = 0; i < CHANNELS; i++) {
        *channel(mpi, i) = MPI_COMM_NULL;
        if (status == FERRY_OK)
            status = adopt(communicator, MPI_Comm_dup(communicator, channel(mpi, i)), channel(mpi, i));
    }
    if (status == FERRY_OK)
        status = adopt(communicator,
                       MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine), &machine);
    if (status == FERRY_OK) look_at_machine(mpi, machine);
    if (machine != MPI_COMM_NULL) MPI_Comm_free(&machine);
    return status;
}

ferry_status ferry_mpi_open(ferry_mpi **mpi, MPI_Comm communicator) {
    if (mpi) *mpi = NULL;
    ferry_status status = check_communicator(communicator);
    if (status != FERRY_OK) return status;
    ferry_mpi *group = mpi ? calloc(1, sizeof *group) : NULL;
    status = agree_on(communicator, group ? MPI_SUCCESS : MPI_ERR_NO_MEM);
    if (!mpi) return ferry__mpi_refuse("ferry_mpi_open: the argument 'mpi' is NULL");
    if (!group) return ferry_set_error(FERRY_NO_MEMORY, "out of host memory");
    if (status != FERRY_OK) {
        free(group);
        return status;
    }
    if ((status = open_channels(group, communicator)) != FERRY_OK) {
        ferry_mpi_close(group);
        return status;
    }
    int level;
    MPI_Query_thread(&level);
    group->allows_threads = level >= MPI_THREAD_FUNNELED;
    MPI_Comm_rank(group->together, &group->rank);
    MPI_Comm_size(group->together, &group->size);
    if ((status = ferry__rank_status_agree(group, ferry__deadlock_open(group))) != FERRY_OK) {
        ferry_mpi_close(group);
        return status;
    }
    *mpi = group;
    return FERRY_OK;
}

void ferry_mpi_close(ferry_mpi *mpi) {
    int has_ended;
    if (!mpi) return;
    if (MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended) {
        if (mpi->size) ferry__deadlock_drain(mpi);
        for (int i = 0; i < CHANNELS; i++)
            if (*channel(mpi, i) != MPI_COMM_NULL) MPI_Comm_free(channel(mpi, i));
    }
    free(mpi->detector);
    free(mpi);
}

int ferry_mpi_local_rank(const ferry_mpi *mpi) { return mpi ? mpi->local_rank : 0; }

int ferry_mpi_threads(const ferry_mpi *mpi) { return mpi ? mpi->threads : 1; }

int ferry_mpi_gpu(const ferry_mpi *mpi) {
    const int gpus = ferry_gpu_count();
    return gpus ? ferry_mpi_local_rank(mpi) % gpus : -1;
}

const char *ferry_mpi_device(ferry_mpi *mpi) {
    const int gpu = mpi ? ferry_mpi_gpu(mpi) : -1;
    if (gpu < 0) return "cpu";
    snprintf(mpi->device, sizeof mpi->device, "cuda:%d", gpu);
    return mpi->device;
}

ferry_options ferry__mpi_settle(const ferry_mpi *mpi, const ferry_options *options) {
    ferry_options settled = options ? *options : (ferry_options){0};
    /* The network has checksums of its own. */
    settled.skip |= FERRY_SKIP_CHECKSUM;
    if (!mpi->allows_threads) settled.threads = 1;
    if (!settled.threads && !getenv("FERRY_THREADS"))
        settled.threads = mpi->threads < MOST_DEFAULT_THREADS ? mpi->threads : MOST_DEFAULT_THREADS;
    return settled;
}
