cmake_minimum_required(VERSION 3.25)
project(jsub VERSION 0.1.0 DESCRIPTION "Send a project folder to a Slurm cluster over SSH" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ON)
# The libraries are mostly headers, so one translation unit per room builds several times faster.
option(CMAKE_UNITY_BUILD "Compile each room as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra)

find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

add_subdirectory(templates)
add_subdirectory(src)

include(GNUInstallDirs)
install(TARGETS jsub)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
