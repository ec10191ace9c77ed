# The C program of ../c-host and its Cinch library, built by CMake: `cmake -B build && cmake --build build`.
cmake_minimum_required(VERSION 3.21)
project(survey LANGUAGES C)

find_program(CINCH cinch REQUIRED)

# Makes a static library and its header from a root file. They are built again when any module changes.
function(add_cinch_library name root)
  get_filename_component(root ${root} ABSOLUTE)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${stem}.o ${stem}.h
    COMMAND ${CINCH} build ${root} --emit obj -o ${stem}.o --depfile ${stem}.d
    COMMAND ${CINCH} build ${root} --emit header -o ${stem}.h
    DEPENDS ${root} ${CINCH}
    DEPFILE ${stem}.d
    VERBATIM)
  add_library(${name} STATIC ${stem}.o)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} INTERFACE m)
endfunction()

add_cinch_library(geometry ../c-host/Geometry.cinch)
add_executable(survey ../c-host/survey.c)
target_link_libraries(survey PRIVATE geometry)
