#pragma once

#include <random>
#include <string>
#include <vector>

namespace amorpha::testing {

/// After one to three random edits.
inline std::string mutated(std::string bytes, std::mt19937& random) {
  const std::vector<std::string> tokens{"\n",
                                        " ",
                                        "\r",
                                        "\"",
                                        "#",
                                        ",",
                                        ";",
                                        "=",
                                        "[",
                                        "-",
                                        "nan",
                                        "1e999",
                                        "0",
                                        "e-",
                                        "2000000000",
                                        "ITEM: ",
                                        "\xff\xff\xff",
                                        std::string(8, '\0')};
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const std::string& token = tokens[random() % tokens.size()];
    switch (random() % 5) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:
        bytes.replace(at, token.size(), token);
        break;
      case 2:
        bytes.insert(at, token);
        break;
      case 3:
        bytes.erase(at, 1 + random() % 12);
        break;
      default:
        bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 40));
    }
  }
  return bytes;
}

}  // namespace amorpha::testing
