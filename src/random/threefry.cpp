#include "random/threefry.hpp"

namespace amorpha::random {

Threefry::ctr_type Threefry::operator()(ctr_type counter, key_type key) const {
  const auto block = r123::Threefry2x64{}({{counter[0], counter[1]}}, {{key[0], key[1]}});
  return {block[0], block[1]};
}

}  // namespace amorpha::random
