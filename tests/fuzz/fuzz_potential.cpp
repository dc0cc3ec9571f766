#include <sys/mman.h>
#include <unistd.h>

#include "io/read_potential.hpp"
#include "io/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace amorpha;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The fuzzer must not choose files to open, by the key itself or by escapes that spell it.
  const std::string folded = io::lower_case(text);
  if (folded.find("file") == std::string::npos && folded.find("\\u") == std::string::npos) {
    testing::read_any_potential(text);
  }

  static const int file = memfd_create("input", 0);
  testing::insist(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, data, size, 0), size),
                  "the input is saved");
  testing::read_any_pair_table(concat("/proc/self/fd/", file), "EVEN");
  for (const char* style : {"eam", "eam/alloy", "eam/fs"})
    testing::read_any_eam_file(concat("/proc/self/fd/", file), style);
  return 0;
}
