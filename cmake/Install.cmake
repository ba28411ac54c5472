# The component `inlet` is Inlet itself, and all that the conda package holds. `libraries` adds
# what it needs from conda-forge, in lib/inlet/, for hosts without conda.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME inlet)
set(CMAKE_INSTALL_MESSAGE NEVER)
set(environment ${CMAKE_PREFIX_PATH})
set(bundle lib/inlet)

add_library(inlet_shared SHARED $<TARGET_OBJECTS:inlet_precompiled>)
target_link_libraries(inlet_shared PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:inlet_session> -Wl,--no-whole-archive inlet_session)
target_link_options(inlet_shared PRIVATE -Wl,-Bsymbolic,--no-undefined)
set_target_properties(inlet_shared PROPERTIES
  OUTPUT_NAME inlet LINKER_LANGUAGE CXX EXCLUDE_FROM_ALL ON)
# The bundle, then a conda environment. They are linked in, so that they fit once the build's own
# paths are taken out. CMake would make that room with an empty entry, which means any folder.
set(library_path "$ORIGIN/inlet/lib:$ORIGIN:$ORIGIN/mariadb")
set(command_path "$ORIGIN/../${bundle}/lib:$ORIGIN/../lib:$ORIGIN/../lib/mariadb")
set_target_properties(inlet_shared PROPERTIES BUILD_RPATH ${library_path})
set_target_properties(inlet PROPERTIES BUILD_RPATH ${command_path})

set(completion ${PROJECT_BINARY_DIR}/completion.bash)
add_custom_command(OUTPUT ${completion} DEPENDS inlet COMMAND inlet completion > ${completion})
add_custom_target(installable DEPENDS inlet_shared ${completion})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(InletConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(PROGRAMS $<TARGET_FILE:inlet> DESTINATION bin)
install(PROGRAMS $<TARGET_FILE:inlet_shared> DESTINATION lib)
install(DIRECTORY include/inlet DESTINATION include)
install(FILES cmake/InletConfig.cmake ${PROJECT_BINARY_DIR}/InletConfigVersion.cmake
  DESTINATION lib/cmake/Inlet)
install(FILES ${completion} DESTINATION share/bash-completion/completions RENAME inlet)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/inlet)
install(FILES ${PROJECT_BINARY_DIR}/share/inlet/inlet-flink.jar DESTINATION share/inlet OPTIONAL)
install(DIRECTORY docs examples deploy DESTINATION share/inlet)
install(CODE "
  file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/inlet\"
    NEW_RPATH [[${command_path}]])
  file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/libinlet.so\"
    NEW_RPATH [[${library_path}]])")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
# These are loaded by name, at a login.
file(REAL_PATH ${environment}/lib/sasl2/libgssapiv2.so sasl_plugin)
set(mysql_plugins caching_sha2_password client_ed25519 sha256_password)
list(TRANSFORM mysql_plugins REPLACE ".+" "${environment}/lib/mariadb/plugin/\\0.so")
install(FILES ${sasl_plugin} DESTINATION ${bundle}/lib/sasl2 RENAME libgssapiv2.so)
install(FILES ${mysql_plugins} DESTINATION ${bundle}/lib/mariadb)
install(DIRECTORY ${environment}/share/zoneinfo DESTINATION ${bundle}/share)
install(DIRECTORY ${environment}/include/arrow DESTINATION ${bundle}/include)
install(CODE "
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES [[$<TARGET_FILE:inlet>]]
    LIBRARIES [[$<TARGET_FILE:inlet_shared>]]
    RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX same_file)
  foreach(name IN LISTS same_file_FILENAMES)
    list(GET same_file_\${name} 0 first)
    list(APPEND needed \${first})
  endforeach()
  foreach(library IN LISTS needed ITEMS [[${environment}/lib/libarrow.so]])
    string(FIND \"\${library}\" [[${environment}]] place)
    if(place EQUAL 0)
      file(INSTALL \"\${library}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${bundle}/lib\"
        FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
    endif()
  endforeach()")
