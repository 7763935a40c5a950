# What `cmake --install` and `cpack` deliver. No installed file names the prefix, so the prefix can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/voxwalk)
set(pkg_config_folder ${CMAKE_INSTALL_DATADIR}/pkgconfig)

install(DIRECTORY include/voxwalk TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/voxwalk)

install(TARGETS voxwalk EXPORT voxwalk INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT voxwalk NAMESPACE voxwalk:: FILE voxwalkTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/voxwalkConfig.cmake cmake/Compiled.cmake DESTINATION ${package_folder})
# Before 1.0, a new minor version may break callers.
write_basic_package_version_file(voxwalkConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/voxwalkConfigVersion.cmake DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
           OUTPUT_VARIABLE headers_from_pkg_config_folder)
configure_file(cmake/voxwalk.pc.in voxwalk.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/voxwalk.pc DESTINATION ${pkg_config_folder})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ ZIP)
    set(CPACK_PACKAGE_FILE_NAME voxwalk-${PROJECT_VERSION})
    include(CPack)
endif()
