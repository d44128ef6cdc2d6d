# What is installed beside the binaries, and the packages.
if(NOT top_level)
  return()
endif()

# What `make install` builds: every target but the examples, the benchmarks and the tests.
add_custom_target(ferry_installed)
function(ferry_add_installed folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  if(targets)
    add_dependencies(ferry_installed ${targets})
  endif()
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    get_filename_component(name "${child}" NAME)
    if(NOT name MATCHES "^(examples|bench|tests|packaging)$")
      ferry_add_installed("${child}")
    endif()
  endforeach()
endfunction()
ferry_add_installed("${PROJECT_SOURCE_DIR}")

# Sanitized programs are not for installing.
if(FERRY_SANITIZE)
  return()
endif()

# The layout of the checkout is kept, so that the pages' links and commands work in the installed folder too.
install(FILES ../README.md ../README.zh-CN.md ../CONTRIBUTING.md NOTICE TYPE DOC)
install(FILES ../CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE PATTERN cpu EXCLUDE PATTERN demo EXCLUDE)

set(programs "")
if(TARGET ferry_cli)
  set(programs ferry_cli)
endif()
foreach(name pso tsp bem)
  if(TARGET ferry-${name})
    list(APPEND programs ferry-${name})
    install(DIRECTORY ../apps/${name}/samples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps/${name})
  endif()
endforeach()

# Descriptions record __FILE__, which is not to name the folder that the programs were built in.
if(TARGET ferry_apps_common)
  target_compile_options(ferry_apps_common PUBLIC "$<$<COMPILE_LANGUAGE:C>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")
endif()

include(FromHelp.cmake)
include(Packages.cmake)
