# For each architecture the runtime becomes two modules of bitcode, plain and for --verify, and on Linux two objects
# as well. src/llvm/backend/runtime.c embeds them all.
file(GLOB RUNTIME_HEADERS *.h bare/*.h ${PROJECT_SOURCE_DIR}/src/core/trap.h ${PROJECT_SOURCE_DIR}/src/core/profile_file.h
  ${PROJECT_SOURCE_DIR}/src/core/system.def ${PROJECT_SOURCE_DIR}/src/target/features.def)

set(EVERYWHERE process explain buffer text digits system streams save output thread cycles)
# A program that needs one of these is refused for Wasm.
set(ON_LINUX linux cpu profile children replace connection sockets launch signals scopes pool)

function(add_module name)
  cmake_parse_arguments(RUNTIME "" "" "SOURCES;FLAGS" ${ARGN})
  set(modules "")
  foreach(source ${RUNTIME_SOURCES})
    string(REPLACE / - part ${name}-${source})
    add_custom_command(OUTPUT ${part}.bc
      COMMAND ${CMAKE_C_COMPILER} -std=c23 -D_GNU_SOURCE -Wall -Wextra -Werror -Wmissing-prototypes
        -Wno-missing-field-initializers -O2 -fno-unroll-loops -fno-vectorize -fno-ident -emit-llvm
        -I../src ${RUNTIME_FLAGS} -c ${source}.c -o ${CMAKE_CURRENT_BINARY_DIR}/${part}.bc
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${source}.c ${RUNTIME_HEADERS} VERBATIM)
    list(APPEND modules ${part}.bc)
  endforeach()
  add_custom_command(OUTPUT ${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${modules} | ${LLVM_TOOLS_BINARY_DIR}/opt -passes=inline -o ${name}.bc
    DEPENDS ${modules} VERBATIM)
  # `cinch safety --stack` measures the bitcode, so the frames must be those that src/llvm/backend/machine.c would make.
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llc -O2 -no-x86-call-frame-opt -relocation-model=pic -function-sections
      -data-sections -filetype=obj ${name}.bc -o ${name}.o
    DEPENDS ${name}.bc VERBATIM)
endfunction()

add_custom_target(runtime)

function(add_runtime name)
  cmake_parse_arguments(OWN "" "" "SOURCES;FLAGS;FORMS" ${ARGN})
  add_module(${name} SOURCES ${EVERYWHERE} ${OWN_SOURCES} heap arenas FLAGS ${OWN_FLAGS})
  add_module(${name}-verify SOURCES ${EVERYWHERE} ${OWN_SOURCES} ledger FLAGS ${OWN_FLAGS} -DCINCH_VERIFY)
  list(TRANSFORM OWN_FORMS PREPEND ${name}. OUTPUT_VARIABLE plain)
  list(TRANSFORM OWN_FORMS PREPEND ${name}-verify. OUTPUT_VARIABLE verifying)
  add_custom_target(runtime-${name} DEPENDS ${plain} ${verifying})
  add_dependencies(runtime runtime-${name})
endfunction()

# wasi-libc lacks this header, which is nothing but macros.
find_file(QUEUE_HEADER sys/queue.h REQUIRED)
file(COPY ${QUEUE_HEADER} DESTINATION borrowed/sys)

# The objects serve only executables. Where the bitcode joins a library, its variables get another model.
set(LINUX_FLAGS -fPIC -ftls-model=local-exec)
add_runtime(x86-64 FORMS bc o SOURCES ${ON_LINUX} FLAGS ${LINUX_FLAGS})
add_runtime(aarch64 FORMS bc o SOURCES ${ON_LINUX} FLAGS ${LINUX_FLAGS} --target=aarch64-unknown-linux-gnu)

# backtrace.c with gcc's libbacktrace, as one object that defines no symbol.
function(add_backtrace name)
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${ARGN} -print-file-name=libbacktrace.a
    OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(folder ${library} DIRECTORY)
  set(BACKTRACE_HEADER ${folder}/include/backtrace.h PARENT_SCOPE)
  file(COPY ${folder}/include/backtrace.h DESTINATION borrowed)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name}-backtrace)
  add_custom_command(OUTPUT ${name}-backtrace.o
    COMMAND ${CMAKE_C_COMPILER} ${ARGN} -std=c23 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-missing-field-initializers -Os
      -fno-ident -fPIC -I../src -isystem ${CMAKE_CURRENT_BINARY_DIR}/borrowed -c backtrace.c -o ${out}-own.o
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --redefine-sym dl_iterate_phdr=cinch_visit_program ${library} ${out}.a
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/ld.lld -r --strip-debug ${out}-own.o ${out}.a -o ${out}.o
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --keep-global-symbol=none ${out}.o
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS backtrace.c ${RUNTIME_HEADERS} VERBATIM)
  add_custom_target(backtrace-${name} DEPENDS ${name}-backtrace.o)
  add_dependencies(runtime backtrace-${name})
endfunction()

add_backtrace(aarch64 --target=aarch64-unknown-linux-gnu)
add_backtrace(x86-64)
# Its licence stands at the top of its header.
install(FILES ${BACKTRACE_HEADER} DESTINATION share/doc/cinch RENAME copyright.libbacktrace)

add_runtime(wasm32 FORMS bc SOURCES wasi scratch FLAGS --target=wasm32-unknown-wasip1 -Wno-ignored-attributes
  -nostdlibinc -isystem /usr/include/wasm32-wasi -isystem ${CMAKE_CURRENT_BINARY_DIR}/borrowed)

# A microcontroller has no C library, one thread and no ledger. What LLVM may call unasked is an object apart.
function(add_bare_runtime name processor)
  set(flags ${ARGN} -Os -fno-jump-tables -ffreestanding -nostdlibinc -isystem bare -I. -DCINCH_BARE -Dthread_local=
    -Wno-keyword-macro -Wno-ignored-attributes -fforce-enable-int128)
  add_module(${name} SOURCES buffer text digits cycles arenas bare/heap bare/start bare/${processor} FLAGS ${flags})
  add_custom_command(OUTPUT ${name}-support.o
    COMMAND ${CMAKE_C_COMPILER} -std=c23 -Wall -Wextra -Werror -fno-ident -ffunction-sections ${flags}
      -c bare/support.c -o ${CMAKE_CURRENT_BINARY_DIR}/${name}-support.o
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS bare/support.c VERBATIM)
  add_custom_target(runtime-${name} DEPENDS ${name}.bc ${name}-support.o)
  add_dependencies(runtime runtime-${name})
endfunction()

add_bare_runtime(cortex-m3 cortex_m --target=thumbv7m-unknown-none-eabi -mcpu=cortex-m3 -fomit-frame-pointer)
add_bare_runtime(cortex-m4f cortex_m --target=thumbv7em-unknown-none-eabihf -mcpu=cortex-m4 -fomit-frame-pointer)
add_bare_runtime(riscv32 riscv --target=riscv32-unknown-none-elf -march=rv32imac_zicsr -mabi=ilp32)

# The evaluator shares these with compiled code.
target_sources(compiler PRIVATE cpu.c digits.c system.c streams.c save.c output.c thread.c children.c replace.c
  connection.c sockets.c launch.c signals.c scopes.c)
target_include_directories(settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
