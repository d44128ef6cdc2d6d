# versionN.ferry is specimen.h's graph in format N. Keep one such file for each format, and never write it again.
foreach(name contents refusals changes padding functions files)
  add_suite(image_${name} ${name}.c)
  target_compile_definitions(lib_image_${name} PRIVATE "STORED_IMAGES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
endforeach()
target_sources(lib_image_functions PRIVATE other_functions.c)
target_link_libraries(lib_image_functions PRIVATE m)
# Images use no device, so one setting is enough for all but the suite that uploads them.
foreach(name refusals changes padding functions files)
  run_suite(image_${name} cpu_many)
endforeach()
run_suite(image_contents cpu_portable cpu_many fake_gpu gpu)

# This one source replaces the library's own, as in a build without xxhash.h.
add_suite(image_no_xxhash no_xxhash.c ${PROJECT_SOURCE_DIR}/src/image/checksum.c LIBRARY ferry_static)
target_include_directories(lib_image_no_xxhash PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(lib_image_no_xxhash PRIVATE FERRY_WITHOUT_XXHASH
                           "STORED_IMAGES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
run_suite(image_no_xxhash cpu)

# Each compiler has its own way to show padding. A sanitized library does not link with another compiler's program.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(FERRY_SANITIZE OR NOT Python3_FOUND)
  return()
endif()
function(check_padding compiler language)
  ferry_add_test(lib.image_padding.${compiler}.${language} COMMAND ${Python3_EXECUTABLE}
                 ${CMAKE_CURRENT_SOURCE_DIR}/generated_padding.py $<TARGET_FILE:ferry> ${compiler} ${language})
endfunction()

check_padding(gcc c)
check_padding(g++ c++)
foreach(version RANGE 14 30)
  find_program(FERRY_CLANG_${version} clang-${version})
  mark_as_advanced(FERRY_CLANG_${version})
  if(FERRY_CLANG_${version})
    check_padding(clang-${version} c)
    check_padding(clang++-${version} c++)
  endif()
endforeach()
if(FERRY_HAVE_CUDA)
  check_padding(g++ cu)
endif()
