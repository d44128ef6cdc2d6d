set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  ferry_left_out("libferry_mpi and the programs' islands" "libopenmpi-dev")
  return()
endif()

add_library(ferry_mpi SHARED collective.c deadlock.c exchange.c group.c pair.c ring.c stream.c rank_status.c)
add_library(ferry::ferry_mpi ALIAS ferry_mpi)
target_compile_definitions(ferry_mpi PRIVATE _GNU_SOURCE)
# Without these, mpi.h gives a C++ file the old C++ bindings, which need a library of their own.
target_compile_definitions(ferry_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(ferry_mpi PUBLIC ferry MPI::MPI_C)
set_target_properties(ferry_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden
                      INSTALL_RPATH "$ORIGIN")

include(${PROJECT_SOURCE_DIR}/cmake/InstallMpi.cmake)
