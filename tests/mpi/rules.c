/* Usage: mpirun -n 5 mpi_rules   The calls keep MPI's own rules: for partners, null ranks, errors and threads. */
#include "support.h"

#include <dirent.h>
#include <unistd.h>

typedef struct {
    float *weights;
    long count;
} Net;

typedef struct {
    double *weights;
    long count;
} DoubleNet;

FERRY_DESCRIBE(Net, net) { FERRY_ARRAY(net->weights, net->count); }
FERRY_DESCRIBE(DoubleNet, net) { FERRY_ARRAY(net->weights, net->count); }

#define NET FERRY_TYPE(Net)
enum { WEIGHTS = 200000, FEW = 10 };
static float weights[WEIGHTS];

static void check_and_unload(void *root, long count, int source) {
    const Net *net = root;
    CHECK(net && net->count == count && net->weights[count - 1] == (float)source);
    ferry_unload(root);
}

enum style { EXCHANGE, SEND_FIRST, RECEIVE_FIRST };

static void pass_on(enum style style, long count, int to, int from) {
    const Net net = {weights, count};
    void *root;
    if (style == EXCHANGE) CHECK_OK(ferry_mpi_exchange(group, &net, 1, to, &root, NULL, from, NET, 0, NULL));
    if (style == SEND_FIRST) CHECK_OK(ferry_mpi_send(group, &net, 1, NET, to, 0, NULL));
    if (style != EXCHANGE) CHECK_OK(ferry_mpi_receive(group, &root, NULL, NET, from, 0, NULL, NULL));
    if (style == RECEIVE_FIRST) CHECK_OK(ferry_mpi_send(group, &net, 1, NET, to, 0, NULL));
    check_and_unload(root, count, from);
}

/* Rank 0 uses each style, in a pair and in a ring of the others' exchanges. */
static void test_an_exchange_matches_sends_and_receives(long count) {
    for (enum style style = EXCHANGE; style <= RECEIVE_FIRST; style++) {
        if (rank < 2) pass_on(rank ? EXCHANGE : style, count, !rank, !rank);
        pass_on(rank ? EXCHANGE : style, count, (rank + 1) % ranks, (rank + ranks - 1) % ranks);
    }
}

static void test_one_exchange_matches_two(void) {
    const Net net = {weights, FEW};
    void *root;
    if (rank == 1) pass_on(EXCHANGE, FEW, 0, 0);
    if (rank != 0) return;
    CHECK_OK(ferry_mpi_exchange(group, &net, 1, 1, &root, NULL, MPI_PROC_NULL, NET, 0, NULL));
    CHECK_OK(ferry_mpi_exchange(group, NULL, 0, MPI_PROC_NULL, &root, NULL, 1, NET, 0, NULL));
    check_and_unload(root, FEW, 1);
}

struct call {
    int to, from;
};

/* Each rank's calls with MPI_Sendrecv's meaning; one with a null rank is a send or a receive if `uses_plain_calls`. */
static void make_calls(const struct call *calls, size_t call_count, long count, bool uses_plain_calls) {
    const Net net = {weights, count};
    for (const struct call *call = calls; call < calls + call_count; call++) {
        void *root = NULL;
        if (uses_plain_calls && call->from == MPI_PROC_NULL)
            CHECK_OK(ferry_mpi_send(group, &net, 1, NET, call->to, 0, NULL));
        else if (uses_plain_calls && call->to == MPI_PROC_NULL)
            CHECK_OK(ferry_mpi_receive(group, &root, NULL, NET, call->from, 0, NULL, NULL));
        else
            CHECK_OK(ferry_mpi_exchange(group, &net, 1, call->to, &root, NULL, call->from, NET, 0, NULL));
        if (call->from != MPI_PROC_NULL) check_and_unload(root, count, call->from);
    }
}

static void test_two_exchanges_in_one_ring(long count) {
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    const struct call whole = {next, previous}, out = {next, MPI_PROC_NULL}, in = {MPI_PROC_NULL, previous};
    make_calls(rank ? &whole : (struct call[]){out, in}, rank ? 1 : 2, count, false);
    make_calls(rank ? &whole : (struct call[]){in, out}, rank ? 1 : 2, count, false);
    make_calls(rank % 2 ? &whole : (struct call[]){out, in}, rank % 2 ? 1 : 2, count, false);
    /* A figure of eight: 0, 1, 2, 0, 3, 4. */
    const struct call eight[][2] = {{{1, 4}, {3, 2}}, {{2, 0}}, {{0, 1}}, {{4, 0}}, {{0, 3}}};
    make_calls(eight[rank], rank ? 1 : 2, count, false);

    void *root;
    if (rank == 0) make_calls(&out, 1, count, false);
    CHECK_OK(ferry_mpi_exchange(group, &(Net){weights, count}, 1, rank ? next : MPI_PROC_NULL, &root, NULL,
                                MPI_ANY_SOURCE, NET, 0, NULL));
    check_and_unload(root, count, previous);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Messages in any one order cannot deadlock with MPI_Sendrecv, even if a rank joins a send and the receive beside it.
 */
static void test_random_programs(void) {
    enum { PROGRAMS = 60, MESSAGES = 16 };
    unsigned short seed[3] = {15};
    for (int program = 0; program < PROGRAMS; program++) {
        struct call calls[MESSAGES];
        size_t count = 0;
        for (int message = 0, from = 0, to; message < MESSAGES; message++, from = to) {
            if (nrand48(seed) % 4 == 0) from = (int)(nrand48(seed) % ranks);
            to = (from + 1 + (int)(nrand48(seed) % (ranks - 1))) % ranks;
            const bool joins = nrand48(seed) % 8 != 0;
            if (rank != from && rank != to) continue;
            if (!count || !joins || (rank == from ? calls[count - 1].to : calls[count - 1].from) != MPI_PROC_NULL)
                calls[count++] = (struct call){MPI_PROC_NULL, MPI_PROC_NULL};
            if (rank == from) calls[count - 1].to = to;
            if (rank == to) calls[count - 1].from = from;
        }
        make_calls(calls, count, program % 10 ? FEW : WEIGHTS, program % 2);
    }
}

/* The ring is cut before rank 0's second exchange, and the failure still reaches all of the first part. */
static void test_a_failure_in_a_ring_with_two_exchanges(void) {
    const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    const Net net = {weights, rank == 2 ? -4 : FEW};
    void *root;
    CHECK_FAILS(ferry_mpi_exchange(group, &net, 1, next, &root, NULL, rank ? previous : MPI_PROC_NULL, NET, 0, NULL),
                rank == 2 ? FERRY_BAD_DESCRIPTION : FERRY_PEER_FAILED, "negative count -4");
    CHECK(!root);
    if (rank == 0) make_calls(&(struct call){MPI_PROC_NULL, previous}, 1, FEW, false);
}

/* The first `length` ranks form a ring or a line, and the others a second ring, which must not notice. */
static void fail_in_ring(int length, bool is_line, int culprit, bool is_senders_fault) {
    const int first = rank < length ? 0 : length, size = rank < length ? length : ranks - length, place = rank - first;
    const bool has_ends = is_line && rank < length, is_me = rank == culprit;
    const int to = has_ends && place == size - 1 ? MPI_PROC_NULL : first + (place + 1) % size;
    const int from = has_ends && place == 0 ? MPI_PROC_NULL : first + (place + size - 1) % size;
    const Net net = {weights, is_me && is_senders_fault ? -4 : FEW};
    void *root = NULL;
    if (is_me) usleep(20000); /* a late rank is no deadlock */
    const ferry_status status =
        ferry_mpi_exchange(group, &net, 1, to, is_me && !is_senders_fault ? NULL : &root, NULL, from, NET, 0, NULL);
    char blame[32];
    snprintf(blame, sizeof blame, "rank %d failed: ", culprit);
    if (rank >= length) {
        CHECK_OK(status);
        check_and_unload(root, FEW, from);
    } else if (is_me) {
        CHECK(status == (is_senders_fault ? FERRY_BAD_DESCRIPTION : FERRY_BAD_ARGUMENT));
    } else {
        CHECK_FAILS(status, FERRY_PEER_FAILED, is_senders_fault ? "negative count -4" : "the argument 'root'");
        CHECK(!root && strncmp(ferry_error(), blame, strlen(blame)) == 0);
    }
}

static void test_a_failure_reaches_the_whole_ring(void) {
    for (int length = 2; length <= ranks; length++) {
        fail_in_ring(length, false, 1, true);
        fail_in_ring(length, false, 0, false);
        fail_in_ring(length, true, 0, true);
        fail_in_ring(length, true, length - 1, false);
    }
}

static void test_types_below_the_root_are_compared(void) {
    ferry_type type = rank == 2 ? *FERRY_TYPE(DoubleNet) : *NET;
    type.name = "Net";
    void *root = &(Net){weights, FEW};
    CHECK_FAILS(ferry_mpi_broadcast(group, &root, NULL, &type, 0, NULL),
                rank == 2 ? FERRY_WRONG_TYPE : FERRY_PEER_FAILED,
                "net->weights was saved as 4-byte reals, but is now 8-byte reals");
}

static void test_the_null_rank(void) {
    void *root;
    MPI_Status status;
    CHECK_OK(ferry_mpi_receive(group, &root, NULL, NET, MPI_PROC_NULL, 5, &status, NULL));
    CHECK(!root && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
}

static int copies_left = -1;

/* As an MPI that runs out of communicators. */
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm) {
    if (copies_left-- != 0) return PMPI_Comm_dup(comm, newcomm);
    MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    return MPI_ERR_OTHER;
}

static void test_open_reports_a_failure_of_mpi(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int copies = 0; copies < 4; copies += 3) {
        ferry_mpi *other;
        copies_left = copies;
        CHECK_FAILS(ferry_mpi_open(&other, MPI_COMM_WORLD), FERRY_IO_FAILED, "MPI cannot make a communicator");
        CHECK(!other);
    }
}

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    int count = 0;
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

int main(void) {
    start_ranks(MPI_THREAD_SINGLE);
    CHECK(ranks == 5);
    const int threads = thread_count();
    for (size_t i = 0; i < WEIGHTS; i++) weights[i] = (float)rank;
    test_an_exchange_matches_sends_and_receives(FEW);
    test_an_exchange_matches_sends_and_receives(WEIGHTS);
    test_one_exchange_matches_two();
    test_two_exchanges_in_one_ring(FEW);
    test_two_exchanges_in_one_ring(WEIGHTS);
    test_random_programs();
    test_a_failure_in_a_ring_with_two_exchanges();
    test_a_failure_reaches_the_whole_ring();
    test_types_below_the_root_are_compared();
    test_the_null_rank();
    test_open_reports_a_failure_of_mpi();
    CHECK(thread_count() == threads);
    end_ranks();
    return 0;
}
