#include <amorpha/io/evolution_input.hpp>

#include "io/read_everything.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace amorpha;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    const io::EvolutionSettings settings = io::parse_parameters(text, "input");
    static_cast<void>(evolve::completed(settings.parameters));  // What is accepted can be run.
    testing::insist(settings.backup_step >= 0, "the backup step is not negative");
  } catch (const FormatError& error) {
    testing::insist(std::string_view(error.what()).starts_with("input:"),
                    "a refusal starts with the name");
  }
  return 0;
}
