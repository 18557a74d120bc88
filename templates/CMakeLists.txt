# Every file here is compiled into the binary, and found by its path through jsub::embedded.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" job/* remote/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${names})

set(entries "")
foreach(name IN LISTS names)
  file(READ "${name}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/templates.inc" CONTENT "@entries@" @ONLY)
