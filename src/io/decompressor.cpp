#include "io/decompressor.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <amorpha/core/error.hpp>
#include <array>
#include <new>
#include <utility>

#ifdef AMORPHA_HAS_ISAL
#include "io/parallel_inflate.hpp"
#else
#include <zlib.h>
#endif

namespace amorpha::io {
namespace {

#ifdef AMORPHA_HAS_ISAL
/// ISA-L inflates text three times as fast as zlib.
class GzipDecoder final : public Decompressor {
 public:
  GzipDecoder() { begin_member(); }

  const char* decode(std::span<char>& output) override {
    if (parallel_ && decode_in_parallel(output)) return nullptr;
    state_.next_in = reinterpret_cast<std::uint8_t*>(pending.data());
    state_.avail_in = static_cast<std::uint32_t>(pending.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = static_cast<std::uint32_t>(output.size());
    inside_stream |= !pending.empty();
    int status = ISAL_DECOMP_OK;
    if (!has_header_) {
      // isal_inflate can read it too, but forgets its flags if the input ends inside it.
      status = isal_read_gzip_header(&state_, &header_);
      has_header_ = status == ISAL_DECOMP_OK;
      if (has_header_ && start_threads()) return nullptr;
    }
    if (has_header_) status = isal_inflate(&state_);
    pending = pending.last(state_.avail_in);
    output = output.last(state_.avail_out);
    if (status == ISAL_INCORRECT_CHECKSUM) return "incorrect data check";
    if (status < 0) return has_header_ ? "invalid block" : "incorrect header check";
    if (state_.block_state == ISAL_BLOCK_FINISH) begin_member();  // An appending run adds one.
    return nullptr;
  }

 private:
  /// After a member's header. A short member would waste the threads' work.
  bool start_threads() {
    constexpr int most_threads = 16;
    constexpr std::uint64_t shortest = 4 * ParallelInflate::stretch_bytes;
    pending = pending.last(state_.avail_in);
    const std::optional<std::uint64_t> last_start = std::exchange(member_start_, file_offset());
    if (threads < fewest_sharing || file()->size() < file_offset() + shortest ||
        (last_start && file_offset() < *last_start + shortest)) {
      return false;
    }
    parallel_.emplace(file(), file_offset(), std::min<int>(threads, most_threads));
    return true;
  }

  bool decode_in_parallel(std::span<char>& output) {
    const bool has_text = parallel_->read(output);
    const std::uint64_t offset = (parallel_->point().bit + 7) / 8;
    if (offset != file_offset()) seek(offset);
    if (has_text) return true;
    resume_inflate(*file(), parallel_->point(), state_);
    parallel_.reset();
    return false;
  }

  void begin_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    has_header_ = inside_stream = false;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_header_ = false;
  std::optional<std::uint64_t> member_start_;
  std::optional<ParallelInflate> parallel_;
};
#else
class GzipDecoder final : public Decompressor {
 public:
  GzipDecoder() {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  const char* decode(std::span<char>& output) override {
    stream_.next_in = reinterpret_cast<Bytef*>(pending.data());
    stream_.avail_in = static_cast<uInt>(pending.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    pending = pending.last(stream_.avail_in);
    output = output.last(stream_.avail_out);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) return nullptr;  // It needs more input.
    inside_stream = status != Z_STREAM_END;
    if (status == Z_STREAM_END) inflateReset(&stream_);  // An appending run adds a member.
    if (status == Z_OK || status == Z_STREAM_END) return nullptr;
    return stream_.msg != nullptr ? stream_.msg : zError(status);
  }

 private:
  z_stream stream_{};
};
#endif

class ZstdDecoder final : public Decompressor {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  const char* decode(std::span<char>& output) override {
    ZSTD_inBuffer from{pending.data(), pending.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status) != 0) return ZSTD_getErrorName(status);
    pending = pending.subspan(from.pos);
    output = output.subspan(to.pos);
    if (from.pos + to.pos > 0) inside_stream = status != 0;
    return nullptr;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::open(std::shared_ptr<const File> file) {
  std::array<char, 4> bytes{};
  const std::string_view magic(bytes.data(), file->read_at(0, bytes));
  // A killed writer may have left only part of the magic number.
  const auto matches = [&](std::string_view known) {
    return !magic.empty() && (magic.starts_with(known) || known.starts_with(magic));
  };
  std::unique_ptr<Decompressor> opened;
  if (matches("\x1f\x8b")) opened = std::make_unique<GzipDecoder>();
  // pzstd starts with a skippable frame.
  if (matches("\x28\xb5\x2f\xfd") || magic == "\x50\x2a\x4d\x18") {
    opened = std::make_unique<ZstdDecoder>();
  }
  if (opened) opened->file_ = std::move(file);
  return opened;
}

void Decompressor::seek(std::uint64_t offset) {
  pending = {input_.data(), file_->read_at(offset, input_)};
  taken_ = offset + pending.size();
}

std::size_t Decompressor::read(std::span<char> buffer) {
  std::span<char> rest = buffer;
  while (!rest.empty()) {
    if (pending.empty()) seek(taken_);
    const std::pair before{rest.size(), file_offset()};
    if (const char* fault = decode(rest)) {
      throw FormatError(concat(file_->name().string(),
                               ": the compressed data are damaged near byte ", file_offset(), " (",
                               fault, ")"));
    }
    if (std::pair{rest.size(), file_offset()} == before) {
      cut_off_ = inside_stream;
      break;
    }
  }
  return buffer.size() - rest.size();
}

}  // namespace amorpha::io
