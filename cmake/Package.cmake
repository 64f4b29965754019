# The three ways to get ingot: as a subproject, from `cmake --install`, and as a .deb from `cpack`.
set(programs ingot ingot-tfcompile)
foreach(program IN LISTS programs)
  add_executable(Ingot::${program} ALIAS ${program})
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/IngotAddModel.cmake)

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  if(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "ingot runs on the build machine, so a cross build cannot build it. "
                        "Install it there, and use find_package(Ingot).")
  endif()
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Ingot)

# Independent of the architecture, so that builds for other targets accept the package.
write_basic_package_version_file(IngotConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} EXPORT IngotTargets)
install(EXPORT IngotTargets NAMESPACE Ingot:: DESTINATION ${package_folder})
install(FILES cmake/IngotConfig.cmake cmake/IngotAddModel.cmake
              ${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY packaging/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME ingot
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ingot)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ingot OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_CONTACT "The ingot developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Turns a GraphDef or a SavedModel into one native object and one C header.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler")
include(CPack)
