#include <amorpha/core/error.hpp>
#include <locale>
#include <sstream>

namespace amorpha::detail {

std::string join(std::initializer_list<Printable> parts) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // Or a lack of memory would silently cut the text short.
  text.imbue(std::locale::classic());
  for (const Printable& part : parts) part.print(text, part.value);
  return text.str();
}

void refuse(std::initializer_list<Printable> parts) { throw InvalidArgument(join(parts)); }

}  // namespace amorpha::detail
