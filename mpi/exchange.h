#ifndef FERRY_MPI_EXCHANGE_H
#define FERRY_MPI_EXCHANGE_H

#include "stream.h"

/* ferry_mpi_exchange, once its ranks and its tag are checked. */
ferry_status ferry__exchange(ferry_mpi *mpi, struct cargo cargo, int to, void **root, size_t *count, int from, int tag,
                             const ferry_options *options);

#endif
