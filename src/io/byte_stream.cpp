#include "io/byte_stream.hpp"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/io/input_file.hpp>
#include <array>
#include <new>
#include <vector>

namespace amorpha::io {

class ByteStream::Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Moves data from `pending` to `output`, shortening both. Returns the fault, or null.
  virtual const char* decode(std::span<char>& output) = 0;

  std::vector<char> input = std::vector<char>(std::size_t{1} << 17);
  std::span<char> pending;
  bool inside_stream = false;
};

namespace {

class GzipDecoder final : public ByteStream::Decoder {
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

class ZstdDecoder final : public ByteStream::Decoder {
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

ByteStream::ByteStream(const std::filesystem::path& path) : file_(File::for_reading(path)) {
  restart();
}
ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream& ByteStream::operator=(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

void ByteStream::restart() {
  std::array<char, 4> bytes{};
  const std::string_view magic(bytes.data(), file_.read_at(0, bytes));
  // A killed writer may have left only part of the magic number.
  const auto matches = [&](std::string_view known) {
    return !magic.empty() && (magic.starts_with(known) || known.starts_with(magic));
  };
  if (matches("\x1f\x8b")) decoder_ = std::make_unique<GzipDecoder>();
  // pzstd starts with a skippable frame.
  if (matches("\x28\xb5\x2f\xfd") || magic == "\x50\x2a\x4d\x18") {
    decoder_ = std::make_unique<ZstdDecoder>();
  }
  file_offset_ = offset_ = 0;
  cut_off_ = false;
}

std::size_t ByteStream::read(std::span<char> buffer) {
  if (!decoder_) {
    const std::size_t count = file_.read_at(offset_, buffer);
    file_offset_ = offset_ += count;
    return count;
  }
  std::span<char> rest = buffer;
  while (!rest.empty()) {
    if (decoder_->pending.empty()) {
      decoder_->pending = {decoder_->input.data(), file_.read_at(file_offset_, decoder_->input)};
      file_offset_ += decoder_->pending.size();
    }
    const std::size_t before = rest.size() + decoder_->pending.size();
    if (const char* fault = decoder_->decode(rest)) {
      throw FormatError(concat(file_.name().string(),
                               ": the compressed data are damaged near byte ",
                               file_offset_ - decoder_->pending.size(), " (", fault, ")"));
    }
    if (rest.size() + decoder_->pending.size() == before) {
      cut_off_ = decoder_->inside_stream;
      break;
    }
  }
  offset_ += buffer.size() - rest.size();
  return buffer.size() - rest.size();
}

void ByteStream::seek(std::uint64_t offset) {
  if (!decoder_) {
    file_offset_ = offset_ = offset;
    return;
  }
  if (offset < offset_) restart();
  std::vector<char> discarded(std::size_t{1} << 18);
  while (offset_ < offset) {
    const std::size_t wanted = std::min<std::uint64_t>(discarded.size(), offset - offset_);
    if (read({discarded.data(), wanted}) == 0) break;
  }
}

ReadBytes open_input(const std::filesystem::path& path) {
  return [path, stream = std::make_shared<ByteStream>(path)](std::span<char> buffer) {
    const std::size_t count = stream->read(buffer);
    if (stream->was_cut_off()) {
      throw FormatError(concat(path.string(), ": the compressed data end early"));
    }
    return count;
  };
}

}  // namespace amorpha::io
