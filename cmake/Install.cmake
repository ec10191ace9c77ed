# What `cmake --install` installs, and what `./x package` makes of it.
include(GNUInstallDirs)

install(TARGETS cinch)
# The manual links to the library's sources and to the examples, so they keep their places beside it.
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples std TYPE DOC PATTERN _build EXCLUDE)
install(DIRECTORY editors DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/cinch USE_SOURCE_PERMISSIONS)

# These are linked into the compiler, so their licences go with it.
install(FILES /usr/share/doc/libcmark-dev/copyright TYPE DOC RENAME copyright.cmark OPTIONAL)
install(FILES /usr/share/doc/llvm-22-dev/copyright TYPE DOC RENAME copyright.llvm OPTIONAL)
install(FILES /usr/share/common-licenses/Apache-2.0 TYPE DOC RENAME copyright.llvm.Apache-2.0 OPTIONAL)
install(FILES /usr/share/doc/libtomlplusplus-dev/copyright TYPE DOC RENAME copyright.tomlplusplus OPTIONAL)

# Installs, at that path under share/, what the compiler prints when it is given these arguments.
function(install_printed path)
  get_filename_component(name ${path} NAME)
  get_filename_component(folder ${path} DIRECTORY)
  set(printed ${PROJECT_BINARY_DIR}/printed-${name})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:cinch>\" ${ARGN} OUTPUT_FILE \"${printed}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${printed} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder} RENAME ${name})
endfunction()

install_printed(man/man1/cinch.1 man)
install_printed(bash-completion/completions/cinch "completions bash")
install_printed(zsh/vendor-completions/_cinch "completions zsh")
install_printed(fish/vendor_completions.d/cinch.fish "completions fish")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Cinch maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for a functional systems language without a garbage collector")
set(CPACK_PACKAGE_DESCRIPTION "Cinch has Haskell's syntax and type inference, and C's layouts and calling convention.")
set(CPACK_PACKAGE_FILE_NAME cinch-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-linux)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, binutils")
# A second solver, what fetches packages and reads C headers, and what links and runs the programs of other targets.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS cvc5 git libclang1-22 libclang-common-22-dev clang-22 lld-22 llvm-22 libc6-dev-arm64-cross
  libgcc-12-dev-arm64-cross qemu-user wasi-libc libclang-rt-22-dev-wasm32 nodejs)
include(CPack)
