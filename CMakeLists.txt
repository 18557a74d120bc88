cmake_minimum_required(VERSION 3.25)
project(jsub VERSION 0.1.0 DESCRIPTION "Send a project folder to a Slurm cluster over SSH" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ON)
option(JSUB_STATIC "Link everything statically, for any Linux" OFF)
add_compile_options(-Wall -Wextra)

include(GNUInstallDirs)
include(scripts/cmake/libraries.cmake)
add_subdirectory(templates)
add_subdirectory(src)
include(scripts/cmake/packages.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
