#include "evolve/standard/descent.hpp"

#include <unordered_map>

namespace amorpha::evolve::standard {

/// Frees a long line in a loop, where recursion would overflow the stack.
Descent::~Descent() {
  for (auto link = std::move(parent); link.use_count() == 1;) link = std::shared_ptr(link->parent);
}

std::vector<std::shared_ptr<const Descent>> linked(const Ancestry& ancestry) {
  std::vector<std::shared_ptr<const Descent>> all;
  all.reserve(ancestry.ancestors.size());
  for (const Ancestor& ancestor : ancestry.ancestors) {
    auto link = std::make_shared<Descent>();
    link->generation = ancestor.generation;
    link->mutations = ancestor.mutations;
    if (ancestor.parent < 0) {
      link->founder = std::make_unique<Genome>(ancestor.genome);
    } else {
      link->parent = all[ancestor.parent];
    }
    all.push_back(std::move(link));
  }
  std::vector<std::shared_ptr<const Descent>> clones;
  clones.reserve(ancestry.clones.size());
  for (const Index clone : ancestry.clones) clones.push_back(all[clone]);
  return clones;
}

Ancestry listed(std::span<const Descent* const> clones, Drift drift) {
  Ancestry ancestry{.drift = std::move(drift)};
  std::unordered_map<const Descent*, Index> numbers{{nullptr, -1}};
  std::vector<const Descent*> unlisted;
  for (const Descent* clone : clones) {
    for (const Descent* link = clone; !numbers.contains(link); link = link->parent.get()) {
      unlisted.push_back(link);
    }
    for (; !unlisted.empty(); unlisted.pop_back()) {
      const Descent* link = unlisted.back();
      numbers[link] = std::ssize(ancestry.ancestors);
      ancestry.ancestors.push_back({numbers[link->parent.get()], link->generation, link->mutations,
                                    link->founder ? *link->founder : Genome{}});
    }
    ancestry.clones.push_back(numbers[clone]);
  }
  return ancestry;
}

}  // namespace amorpha::evolve::standard
