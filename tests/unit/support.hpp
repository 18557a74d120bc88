#pragma once

#include <catch2/catch.hpp>
// rapidcheck's adapter needs both before it.
#include <rapidcheck.h>
#include <rapidcheck/catch.h>

#include <fstream>

#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/process.hpp"

namespace jsub {

using Catch::Contains;

/// The message and hint of the Error that `action` throws.
template <typename Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what() + ('\n' + error.hint());
    }
    return "no error";
}

/// Text made of the given pieces, so that the interesting ones come often.
inline rc::Gen<std::string> text_of(const Strings& pieces) {
    return rc::gen::map(rc::gen::scale(0.12, rc::gen::container<Strings>(rc::gen::elementOf(pieces))),
                        [](const Strings& parts) { return join(parts, ""); });
}

inline rc::Gen<std::string> awkward_text() {
    return text_of({"a", "B", "1", " ", "\t", "\n", "'", "\"", "\\", "$", "$(x)", "`",    "!", "#", "%",
                    "-", "*", "~", ";", "&",  "|",  "{", "}",  "(",  "é", "\xff", "\x1b", "=", ":"});
}

inline std::string bash_output(const std::string& script) {
    return run_process({{"bash", "--norc", "-c", script}}).output;
}

struct TestFolder {
    void write(const std::string& name, const std::string& text) const {
        fs::create_directories((path / name).parent_path());
        std::ofstream(path / name, std::ios::binary) << text;
    }

    TemporaryFolder folder;
    const fs::path path = folder.path();
};

}  // namespace jsub
