# What `cmake --install` installs, and what `./x package` makes of it.
include(GNUInstallDirs)

install(TARGETS cinch)
# The manual links to the library's sources and to the examples, so they keep their places beside it.
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples std TYPE DOC PATTERN _build EXCLUDE PATTERN .gitignore EXCLUDE)
install(DIRECTORY editors DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/cinch USE_SOURCE_PERMISSIONS)
install(FILES cmake/lintian-overrides DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/lintian/overrides RENAME cinch)
# gdb runs what is in this folder as it starts.
install(FILES editors/gdb/cinch.py DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/gdb/python/gdb/command)

# These are linked into the compiler, so their licences go with it.
install(FILES /usr/share/doc/libcmark-dev/copyright TYPE DOC RENAME copyright.cmark OPTIONAL)
install(FILES /usr/share/doc/llvm-22-dev/copyright TYPE DOC RENAME copyright.llvm OPTIONAL)
install(FILES /usr/share/common-licenses/Apache-2.0 TYPE DOC RENAME copyright.llvm.Apache-2.0 OPTIONAL)
install(FILES /usr/share/doc/libtomlplusplus-dev/copyright TYPE DOC RENAME copyright.tomlplusplus OPTIONAL)

# Installs, at that path under share/, what a command prints. Debian wants a manual page and a changelog compressed.
function(install_printed path command)
  get_filename_component(name ${path} NAME)
  get_filename_component(folder ${path} DIRECTORY)
  set(printed ${PROJECT_BINARY_DIR}/printed-${name})
  install(CODE "execute_process(COMMAND ${command} OUTPUT_FILE \"${printed}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${printed} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder} RENAME ${name})
endfunction()

set(cinch "\"$<TARGET_FILE:cinch>\"")
install_printed(doc/cinch/NEWS.gz "gzip -9nc \"${PROJECT_SOURCE_DIR}/CHANGELOG.md\"")
install_printed(man/man1/cinch.1.gz "${cinch} man COMMAND gzip -9n")
install_printed(bash-completion/completions/cinch "${cinch} completions bash")
install_printed(zsh/vendor-completions/_cinch "${cinch} completions zsh")
install_printed(fish/vendor_completions.d/cinch.fish "${cinch} completions fish")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
# Debian asks for an address. A package that is not published is kept by whoever runs the machine.
set(CPACK_PACKAGE_CONTACT "Local build <root@localhost>" CACHE STRING "The maintainer of the .deb")
string(TIMESTAMP today "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${PROJECT_BINARY_DIR}/changelog "cinch (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
  "  * NEWS.gz lists what has changed.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${today}\n")
install_printed(doc/cinch/changelog.gz "gzip -9nc \"${PROJECT_BINARY_DIR}/changelog\"")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for a functional systems language without a garbage collector")
set(CPACK_PACKAGE_DESCRIPTION "Cinch has Haskell's syntax and type inference, and C's layouts and calling
convention. Its compiler decides where each value lives, and proves the claims
that a program makes. This package also has the formatter, the language server
and the manual.")
set(CPACK_PACKAGE_FILE_NAME cinch-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-linux)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, binutils")
# A second solver, what fetches packages and reads C headers, and what links and runs the programs of other targets.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS cvc5 gdb git libclang1-22 libclang-common-22-dev clang-22 lld-22 llvm-22 libc6-dev-arm64-cross
  libgcc-12-dev-arm64-cross qemu-user wasi-libc libclang-rt-22-dev-wasm32 nodejs)
include(CPack)
