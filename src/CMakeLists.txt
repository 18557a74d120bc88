# A room is a folder here with its headers in include/jsub/. It may use only the rooms that it names.
function(add_room name)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_library(jsub_${name} STATIC ${sources})
  target_include_directories(jsub_${name} PUBLIC "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(jsub_${name} ${ARGN})
endfunction()

add_room(util PUBLIC ${spdlog_library} Threads::Threads PRIVATE libcurl ${archive_library} ${crypto_library}
         ${utf8proc_library})
add_room(slurm PUBLIC jsub_util)
add_room(config PUBLIC jsub_util PRIVATE ${yaml_library} nlohmann_json::nlohmann_json)
add_room(remote PUBLIC jsub_util)
add_room(snapshot PUBLIC jsub_util PRIVATE ${archive_library})
add_room(jobfile PUBLIC jsub_slurm PRIVATE ${yaml_library})
add_room(script PUBLIC jsub_jobfile jsub_config)
add_room(workflow PUBLIC jsub_script jsub_snapshot jsub_remote PRIVATE asio nlohmann_json::nlohmann_json)
add_room(cli PUBLIC jsub_workflow PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

target_include_directories(jsub_util PRIVATE "${PROJECT_BINARY_DIR}/generated")
target_include_directories(jsub_script SYSTEM PRIVATE "${MUSTACHE_INCLUDE_DIR}")
target_compile_definitions(jsub_cli PRIVATE JSUB_VERSION="${PROJECT_VERSION}")

add_executable(jsub main.cpp)
target_link_libraries(jsub PRIVATE jsub_cli)
set_target_properties(jsub PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
