# Man pages and shell completions, made by running each of `programs` with --help.
find_program(FERRY_PYTHON python3)
find_program(FERRY_HELP2MAN help2man)
if(NOT programs)
  return()
elseif(NOT FERRY_PYTHON OR CMAKE_CROSSCOMPILING)
  ferry_left_out("the man pages and shell completions" "python3, and a build that runs on this machine")
  return()
endif()

set(arguments --output "${CMAKE_CURRENT_BINARY_DIR}" --version ${PROJECT_VERSION})
if(FERRY_HELP2MAN)
  list(APPEND arguments --help2man "${FERRY_HELP2MAN}")
  install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/man/" TYPE MAN)
else()
  ferry_left_out("the man pages" "help2man")
endif()
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/completion/" DESTINATION ${CMAKE_INSTALL_DATADIR})

file(GLOB inputs from_help/*.py)
foreach(program ${programs})
  list(APPEND arguments $<TARGET_FILE:${program}>)
endforeach()
foreach(target ${programs} ferry-run ferry-check ferry-gen)
  if(TARGET ${target})
    list(APPEND inputs ${target})
  endif()
endforeach()
add_custom_command(OUTPUT from_help.stamp DEPENDS ${inputs} VERBATIM
                   COMMENT "Writing the man pages and shell completions"
                   COMMAND "${FERRY_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/from_help" ${arguments}
                   COMMAND "${CMAKE_COMMAND}" -E touch from_help.stamp)
add_custom_target(ferry_from_help ALL DEPENDS from_help.stamp)
add_dependencies(ferry_installed ferry_from_help)
