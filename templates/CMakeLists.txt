# Every file here, and the completions, are compiled into the binary. jsub::embedded finds one by its path from here.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" job/* remote/* starters/* ../completions/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${names})

set(entries "")
foreach(name IN LISTS names)
  file(READ "${name}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/templates.inc" CONTENT "@entries@" @ONLY)
