# What `make install` installs. docs/install.md has the layout.
set(CMAKE_INSTALL_MESSAGE NEVER)
set(private lib/heddle)
set(readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
set(executable ${readable} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)

add_custom_command(OUTPUT heddle.1
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/generate $<TARGET_FILE:heddle> heddle.1
                   DEPENDS heddle manual/generate manual/heddle.1.in manual/help.awk
                   VERBATIM)
add_custom_target(manual ALL DEPENDS heddle.1)
configure_file(heddle.pc.in heddle.pc @ONLY)
configure_file(completion/complete ${CMAKE_BINARY_DIR}/libexec/complete COPYONLY)
file(CREATE_LINK ../${private}/bin/heddle ${CMAKE_CURRENT_BINARY_DIR}/heddle SYMBOLIC)

# What an earlier version installed may be no part of this one.
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
  set(manifest \"\$ENV{DESTDIR}\${prefix}/${private}/manifest\")
  if(EXISTS \"\${manifest}\")
    execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/uninstall\" \"\$ENV{DESTDIR}\${prefix}\"
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()")

# The build's own folders find each other by relative paths, so they are copied as they are. In a folder of their own,
# the stand-ins for the vendors' libraries are out of the sight of every program that `heddle run` did not start.
install(DIRECTORY ${CMAKE_BINARY_DIR}/bin ${CMAKE_BINARY_DIR}/libexec DESTINATION ${private}
        FILE_PERMISSIONS ${executable})
install(DIRECTORY ${CMAKE_BINARY_DIR}/lib DESTINATION ${private} PATTERN __pycache__ EXCLUDE)
install(PROGRAMS uninstall DESTINATION ${private})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle DESTINATION bin)

install(DIRECTORY ../include/heddle DESTINATION include)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.pc DESTINATION share/pkgconfig)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.1 DESTINATION share/man/man1)
install(FILES completion/heddle.bash DESTINATION share/bash-completion/completions RENAME heddle)
install(FILES completion/heddle.zsh DESTINATION share/zsh/site-functions RENAME _heddle)
install(FILES completion/heddle.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ../README.md ../LICENSE copyright DESTINATION share/doc/heddle)
install(DIRECTORY ../docs ../examples ../gpus DESTINATION share/doc/heddle PATTERN __pycache__ EXCLUDE
        PATTERN *.sweep EXCLUDE PATTERN .gitignore EXCLUDE)

# CMake's own list has absolute paths and stays in the build.
install(CODE [[
  file(WRITE "${manifest}" "")
  foreach(file IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
    get_filename_component(file "${file}" ABSOLUTE)
    file(RELATIVE_PATH file "${prefix}" "${file}")
    file(APPEND "${manifest}" "${file}\n")
  endforeach()]])
