# Bundles the scripts, declares their calls, and embeds the other templates and the completions.
find_package(Python3 3.9 REQUIRED)
file(GLOB_RECURSE templates CONFIGURE_DEPENDS * ../completions/*)
set(generator "${PROJECT_SOURCE_DIR}/scripts/bundle.py")
set(output "${PROJECT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${output}/stamp"
  BYPRODUCTS "${output}/jsub/backend/host/calls.hpp" "${output}/calls.cpp" "${output}/templates.inc"
  COMMAND Python3::Interpreter "${generator}" "${CMAKE_CURRENT_SOURCE_DIR}" "${output}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${output}/stamp"
  DEPENDS "${generator}" ${templates}
  COMMENT "Bundling the scripts")
add_custom_target(bundles DEPENDS "${output}/stamp")
