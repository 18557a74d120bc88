#include "jsub/util/zstd.hpp"

#include <zstd.h>

#include <array>
#include <new>

#include "jsub/util/error.hpp"

namespace jsub {
namespace {

constexpr int zstd_window_bits = 24;

}  // namespace

ZstdWriter::ZstdWriter(Sink sink) : sink_(std::move(sink)), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, zstd_window_bits);
}

void ZstdWriter::compress(std::string_view bytes, bool is_last) {
    std::array<char, 1 << 16> block;
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (size_t unflushed = 1; input.pos < input.size || (is_last && unflushed > 0);) {
        ZSTD_outBuffer output{block.data(), block.size(), 0};
        unflushed = ZSTD_compressStream2(context_.get(), &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed) != 0)
            throw Error(Fault::failed, std::string("cannot compress: ") + ZSTD_getErrorName(unflushed));
        if (output.pos > 0) sink_({block.data(), output.pos});
    }
}

}  // namespace jsub
