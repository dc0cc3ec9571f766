// Built once for each format, which AMORPHA_FUZZED_FORMAT names.

#include <sys/mman.h>
#include <unistd.h>

#include "io/read_everything.hpp"
#include "io/trajectory/formats/registry.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace amorpha;
  static const int file = memfd_create("input", 0);
  const std::filesystem::path path = concat("/proc/self/fd/", file);
  testing::insist(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, data, size, 0), size),
                  "the input is saved");
  constexpr int keep_out_of_corpus = -1;
  try {
    io::FileStart start{io::ByteStream(path)};
    if (&io::detect_format(start) != &io::formats::AMORPHA_FUZZED_FORMAT) return keep_out_of_corpus;
  } catch (const FormatError&) {
    return keep_out_of_corpus;
  }
  testing::read_everything(path);
  return 0;
}
