find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(unit_tests PRIVATE jsub_objects Catch2::Catch2 rapidcheck)
target_include_directories(unit_tests PRIVATE unit)
target_compile_definitions(unit_tests PRIVATE RECORDED_REPLIES="${CMAKE_CURRENT_SOURCE_DIR}/unit/replies")
add_test(NAME unit COMMAND unit_tests)

# Debian's pytest belongs to Debian's Python, which may not be the first on PATH.
find_program(PYTEST_PYTHON python3 HINTS /usr/bin REQUIRED)
set(pytest "${PYTEST_PYTHON}" -B -m pytest -q -c e2e/pytest.ini --rootdir . --dist loadgroup contract e2e)
# There are more workers than cores because the tests often wait for Slurm.
add_test(NAME everyday COMMAND ${pytest} -n 4 -m "not slow")
add_test(NAME slow COMMAND ${pytest} -n 6 -m "slow and not alone and not long")
add_test(NAME long COMMAND ${pytest} -n 2 -m long)
add_test(NAME slow-alone COMMAND ${pytest} -m alone)
# scripts/test puts micromamba in build/tools if the system has none.
set_tests_properties(everyday slow slow-alone long PROPERTIES
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  ENVIRONMENT "JSUB=$<TARGET_FILE:jsub>"
  ENVIRONMENT_MODIFICATION "PATH=path_list_append:${PROJECT_SOURCE_DIR}/build/tools")
