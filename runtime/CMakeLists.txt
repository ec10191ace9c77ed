# The runtime becomes two modules of bitcode, plain and for --verify, which src/llvm/runtime.c embeds.
file(GLOB RUNTIME_HEADERS *.h ${PROJECT_SOURCE_DIR}/src/core/trap.h ${PROJECT_SOURCE_DIR}/src/core/profile_file.h ${PROJECT_SOURCE_DIR}/src/core/system.def
  ${PROJECT_SOURCE_DIR}/src/target/features.def)

function(add_runtime name)
  cmake_parse_arguments(RUNTIME "" "" "SOURCES;FLAGS" ${ARGN})
  set(modules "")
  foreach(source process cpu profile buffer text digits system cycles ${RUNTIME_SOURCES})
    add_custom_command(OUTPUT ${name}-${source}.bc
      COMMAND ${CMAKE_C_COMPILER} -std=c23 -D_GNU_SOURCE -Wall -Wextra -Werror -Wmissing-prototypes
        -Wno-missing-field-initializers -O2 -fno-unroll-loops -fno-vectorize -fPIC -fno-ident -emit-llvm
        -I../src ${RUNTIME_FLAGS} -c ${source}.c -o ${CMAKE_CURRENT_BINARY_DIR}/${name}-${source}.bc
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${source}.c ${RUNTIME_HEADERS} VERBATIM)
    list(APPEND modules ${name}-${source}.bc)
  endforeach()
  add_custom_command(OUTPUT ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${modules} | ${LLVM_TOOLS_BINARY_DIR}/opt -passes=inline -o ${name}.bc
    DEPENDS ${modules} VERBATIM)
endfunction()

add_runtime(plain SOURCES heap arenas)
add_runtime(verify SOURCES ledger FLAGS -DCINCH_VERIFY)
add_custom_target(runtime DEPENDS plain.bc verify.bc)

# The evaluator shares these with compiled code.
target_sources(compiler PRIVATE cpu.c digits.c system.c)
target_include_directories(settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
