# Finds the libraries, and names each one's target in a variable, which differs in a static build.
find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# uv and pixi take TOML 1.1.
add_library(toml INTERFACE)
target_include_directories(toml SYSTEM INTERFACE "${TOML_INCLUDE_DIR}")
target_compile_definitions(toml INTERFACE TOML_ENABLE_UNRELEASED_FEATURES=1)

add_library(asio INTERFACE)
target_include_directories(asio SYSTEM INTERFACE "${ASIO_INCLUDE_DIR}")
target_link_libraries(asio INTERFACE Threads::Threads)

add_library(libcurl INTERFACE)
target_include_directories(libcurl SYSTEM INTERFACE ${CURL_INCLUDE_DIRS})

if(JSUB_STATIC)
  # Debian's libcurl.a needs libraries that Debian has only as shared ones, so this one is conda-forge's.
  set(JSUB_STATIC_CURL "${PROJECT_SOURCE_DIR}/build/libcurl" CACHE PATH "Holds lib/libcurl.a and its licence, COPYING")
  if(NOT EXISTS "${JSUB_STATIC_CURL}/lib/libcurl.a")
    message(FATAL_ERROR "There is no ${JSUB_STATIC_CURL}/lib/libcurl.a. Run scripts/package, which fetches it.")
  endif()
  target_compile_definitions(libcurl INTERFACE JSUB_STATIC)
  target_link_libraries(libcurl INTERFACE "${JSUB_STATIC_CURL}/lib/libcurl.a" nghttp2 ssh2 ssl crypto zstd z)
  # Debian's static libraries lack these. They serve Kerberos and SFTP, which fetch.cpp never lets libcurl use.
  foreach(symbol IN ITEMS GSS_C_NT_HOSTBASED_SERVICE gss_delete_sec_context gss_display_name gss_display_status
          gss_import_name gss_init_sec_context gss_inquire_context gss_release_buffer gss_release_name gss_unwrap
          gss_wrap libssh2_session_set_read_timeout)
    target_link_options(libcurl INTERFACE "LINKER:--defsym=${symbol}=abort")
  endforeach()

  add_link_options(-static LINKER:--gc-sections)
  add_library(spdlog_headers INTERFACE)
  target_compile_definitions(spdlog_headers INTERFACE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
  set(spdlog_library spdlog_headers)
  set(archive_library archive nettle lzma zstd lz4 bz2 z)
  set(crypto_library crypto)
  set(utf8proc_library utf8proc)
  set(yaml_library yaml-cpp)
else()
  # Not linked: fetch.cpp loads it when a command first needs it.
  target_compile_definitions(libcurl INTERFACE CURL_LIBRARY="$<IF:$<PLATFORM_ID:Darwin>,libcurl.4.dylib,libcurl.so.4>")
  target_link_libraries(libcurl INTERFACE ${CMAKE_DL_LIBS})

  find_package(LibArchive REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  find_package(spdlog REQUIRED)
  find_package(yaml-cpp REQUIRED)
  find_package(ZLIB REQUIRED)
  pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
  pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
  set(spdlog_library spdlog::spdlog)
  set(archive_library LibArchive::LibArchive ZLIB::ZLIB PkgConfig::zstd)
  set(crypto_library OpenSSL::Crypto)
  set(utf8proc_library PkgConfig::utf8proc)
  # The target has had a namespace since yaml-cpp 0.8.
  if(TARGET yaml-cpp::yaml-cpp)
    set(yaml_library yaml-cpp::yaml-cpp)
  else()
    set(yaml_library yaml-cpp)
  endif()
endif()
