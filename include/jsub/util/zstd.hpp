#pragma once

#include <memory>
#include <string_view>

#include "jsub/util/text.hpp"

struct ZSTD_CCtx_s;

namespace jsub {

/// Compresses a stream as its pieces arrive, and also finds what repeats up to 16 MiB apart.
class ZstdWriter {
public:
    explicit ZstdWriter(Sink sink);
    void feed(std::string_view bytes) { compress(bytes, false); }
    void finish() { compress({}, true); }

private:
    void compress(std::string_view bytes, bool is_last);

    Sink sink_;
    std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
};

}  // namespace jsub
