# `./x build` configures and runs this.
cmake_minimum_required(VERSION 3.25)

if(NOT DEFINED CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER clang-22)
endif()
if(NOT DEFINED CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(cinch VERSION 0.1.0 LANGUAGES C CXX)

option(CINCH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CINCH_FUZZ "With CINCH_SANITIZE, also report coverage to libFuzzer" OFF)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts share results, and only the depend mode sees what `#embed` reads.
  set(CMAKE_C_COMPILER_LAUNCHER
    env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
# Linked statically, LLVM starts in a quarter of the time.
llvm_map_components_to_libnames(LLVM_LIBRARIES
  core analysis bitreader bitwriter linker object passes X86CodeGen X86AsmParser X86Desc X86Info
  AArch64CodeGen AArch64AsmParser AArch64Desc AArch64Info
  ARMCodeGen ARMAsmParser ARMDesc ARMInfo RISCVCodeGen RISCVAsmParser RISCVDesc RISCVInfo
  WebAssemblyCodeGen WebAssemblyAsmParser WebAssemblyDesc WebAssemblyInfo)

# Assertions stay on in every build: a compiler that stops is better than one that miscompiles.
add_library(settings INTERFACE)
target_compile_options(settings INTERFACE
  -Wall -Wextra -Werror -Wimplicit-fallthrough -Wmissing-prototypes -Wno-missing-field-initializers
  -g -gdwarf-4 -fdebug-compilation-dir=build -fno-pie --embed-dir=.)
target_compile_definitions(settings INTERFACE _GNU_SOURCE CINCH_VERSION="${PROJECT_VERSION}")
target_include_directories(settings INTERFACE src ${PROJECT_BINARY_DIR}/generated)
target_include_directories(settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_options(settings INTERFACE -fuse-ld=lld -no-pie -Wl,--gc-sections -Wl,--as-needed)
# The caches know the compiler by this digest of it.
target_link_options(settings INTERFACE -Wl,--build-id=sha1)
if(CINCH_SANITIZE)
  set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(settings INTERFACE -O1 -fno-omit-frame-pointer ${SANITIZERS})
  target_link_options(settings INTERFACE ${SANITIZERS})
  if(CINCH_FUZZ)
    target_compile_options(settings INTERFACE -fsanitize=fuzzer-no-link -gline-tables-only)
  endif()
else()
  target_compile_options(settings INTERFACE -O2)
endif()

# Embeds files, as rows of a table that a source includes from NAME.inc.
function(embed_files name pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
  set(rows "")
  foreach(file ${files})
    string(APPEND rows "{\"${file}\", (const unsigned char[]){\n#embed <${file}> suffix(,)\n0}},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "${rows}")
endfunction()

embed_files(standard_files std/*.cinch)
embed_files(diagnostic_pages docs/diagnostics/*.md)

file(GLOB_RECURSE COMPILER_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER COMPILER_SOURCES EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(compiler STATIC ${COMPILER_SOURCES})
file(RELATIVE_PATH SOURCE_FROM_BUILD ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
target_compile_options(compiler PRIVATE --embed-dir=${SOURCE_FROM_BUILD})

# toml++ is all in its headers, behind the one file of C++.
add_library(toml STATIC src/driver/project/toml.cpp)
target_include_directories(toml PRIVATE src)
target_compile_options(toml PRIVATE -Wall -Wextra -Werror -Os -fno-exceptions -fno-pie)
target_link_libraries(compiler PUBLIC settings toml ${LLVM_LIBRARIES} edit libcmark.a jansson utf8proc z3 stdc++ m)

add_subdirectory(runtime)
add_dependencies(compiler runtime)

add_executable(cinch src/cli/main.c)
target_link_libraries(cinch PRIVATE compiler)

include(cmake/Install.cmake)

add_custom_target(unit-tests)
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(unit-${name} PRIVATE compiler cmocka)
  add_dependencies(unit-tests unit-${name})
endforeach()

add_executable(readers EXCLUDE_FROM_ALL tests/fuzz/readers.c)
target_link_libraries(readers PRIVATE compiler)
target_link_options(readers PRIVATE -fsanitize=fuzzer)

# For `./x fuzz coverage`. These objects take the place of the library's.
set(COUNTED_SOURCES ${COMPILER_SOURCES})
list(FILTER COUNTED_SOURCES INCLUDE REGEX "/src/(analysis|check|llvm|memory|opt|prove)/")
add_executable(cinch-counting EXCLUDE_FROM_ALL src/cli/main.c ${COUNTED_SOURCES})
target_compile_options(cinch-counting PRIVATE
  -fprofile-instr-generate -fprofile-continuous -fcoverage-mapping --embed-dir=${SOURCE_FROM_BUILD})
target_link_options(cinch-counting PRIVATE -fprofile-instr-generate)
target_link_libraries(cinch-counting PRIVATE compiler)
set_target_properties(cinch-counting PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
