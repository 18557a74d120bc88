find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(unit_tests PRIVATE jsub_objects Catch2::Catch2 rapidcheck)
target_include_directories(unit_tests PRIVATE unit)
add_test(NAME unit COMMAND unit_tests)

# Debian's pytest belongs to Debian's Python, which may not be the first on PATH.
find_program(PYTEST_PYTHON python3 HINTS /usr/bin REQUIRED)
set(pytest "${PYTEST_PYTHON}" -B -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/e2e")
add_test(NAME e2e COMMAND ${pytest} -n 6 -m "not slow")
add_test(NAME slow COMMAND ${pytest} -n 5 -m "slow and not frameworks")
# One at a time, since two test clusters on one host give their first jobs the same MASTER_PORT.
add_test(NAME frameworks COMMAND ${pytest} -m frameworks)
set_tests_properties(e2e slow frameworks PROPERTIES ENVIRONMENT "JSUB=$<TARGET_FILE:jsub>")
