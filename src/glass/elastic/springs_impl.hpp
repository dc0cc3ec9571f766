#pragma once

// The Hessian times a panel, which is nearly all of a solve's time.

#include <bit>

#include "core/algorithms.hpp"
#include "glass/elastic/dimensions.hpp"
#include "glass/elastic/pack.hpp"
#include "glass/elastic/springs.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct ProductKernels {
  /// With `step.r` empty, out = H x.
  static void run(Backend backend, const Springs& springs, JacobiStep step, Panels out);
};

template <class Lanes, std::size_t D>
struct RowProduct {
  using Field = std::array<Lanes, D>;

  const Index* offsets;
  const Index* splits;
  const std::int32_t* neighbors;
  const double* records;
  const double* couplings;
  Index width;

  AMORPHA_HD void load(const double* panel, Index slot, Field& field) const {
    const double* from = panel + slot * (Index{D} * width);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a, from += width) field[a].load(from);
  }

  /// Sets move = xᵢ − xⱼ, in which a translation cancels exactly, and adds w · move to `stretch`.
  AMORPHA_HD void add_stretch(Index bond, const double* x, const Field& own, Field& move,
                              Lanes& stretch) const {
    const double* record = records + bond * Index{D + 1};
    prefetch(record + spring_lookahead * Index{D + 1});
    load(x, neighbors[bond], move);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a) {
      move[a].value = own[a].value - move[a].value;
      stretch.add_product(record[a], move[a]);
    }
  }

  /// −∇ρᵢ · x. `own` is xᵢ.
  AMORPHA_HD void density_loss(Index slot, const double* x, const Field& own, Lanes& loss) const {
    const auto add = [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        Field move;
        Lanes stretch{};
        add_stretch(k, x, own, move, stretch);
        prefetch(couplings + 2 * (k + spring_lookahead));
        loss.add_product(couplings[2 * k], stretch);
      }
    };
    add(splits[slot], offsets[slot + 1]);
    loss.value = -loss.value;
    add(offsets[slot], splits[slot]);
  }

  /// y = (H x)ᵢ. With embedding, `losses` has each slot's F″ times its density_loss().
  template <bool Embeds>
  AMORPHA_HD void apply(Index slot, const double* x, const double* losses, const Field& own,
                        Field& y) const {
    Field along{};
    Field across{};
    Lanes own_loss{};
    if constexpr (Embeds) own_loss.load(losses + slot * width);
    const auto add = [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        const double* record = records + k * Index{D + 1};
        Field move;
        Lanes stretch{};
        if (Embeds) {
          Lanes loss;
          loss.load(losses + neighbors[k] * width);
          prefetch(couplings + 2 * (k + spring_lookahead));
          stretch.add_product(couplings[2 * k], own_loss);
          stretch.add_product(couplings[2 * k + 1], loss);
        }
        add_stretch(k, x, own, move, stretch);
        AMORPHA_UNROLL
        for (std::size_t a = 0; a < D; ++a) {
          along[a].add_product(record[a], stretch);
          across[a].add_product(record[D], move[a]);
        }
      }
    };
    add(splits[slot], offsets[slot + 1]);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a) along[a].value = -along[a].value;
    add(offsets[slot], splits[slot]);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a) y[a].value = along[a].value + across[a].value;
  }
};

template <class Backend, std::size_t D>
void ProductKernels<Backend, D>::run(Backend backend, const Springs& springs, JacobiStep step,
                                     Panels out) {
  using Lanes = Pack<Backend>;
  using Field = std::array<Lanes, D>;
  const RowProduct<Lanes, D> product{springs.offsets.data(),   springs.splits.data(),
                                     springs.neighbors.data(), springs.records.data(),
                                     springs.couplings.data(), out.width};
  const int bits = std::countr_zero(static_cast<unsigned>(out.width / Lanes::lanes));
  constexpr Index bonds_per_chunk = 8192;
  const Index chunk =
      1 + bonds_per_chunk * springs.slots() / (springs.neighbors.size() + springs.lines());

  const double* curvatures = springs.curvatures.data();
  const bool embeds = !springs.curvatures.empty() && step.x != nullptr;
  const PanelStore store =
      embeds ? PanelStore(backend.exec, 1, springs.slots(), out.width) : PanelStore();
  const Panels losses = store.all();
  const auto embed_one = [=] AMORPHA_HD(Index item) {
    const Index slot = item >> bits;
    const Index lane = (item - (slot << bits)) * Lanes::lanes;
    Field own;
    Lanes loss{};
    product.load(step.x + lane, slot, own);
    product.density_loss(slot, step.x + lane, own, loss);
    loss.value *= curvatures[slot];
    loss.store(losses.at(0, slot) + lane);
  };
  if (embeds) for_each(backend, springs.slots() << bits, embed_one, chunk << bits);

  const auto one = [=] AMORPHA_HD(Index item) {
    const Index slot = item >> bits;
    const Index lane = (item - (slot << bits)) * Lanes::lanes;
    double* to = out.at(0, slot * Index{D}) + lane;
    Field own{};
    Field y{};
    if (step.x != nullptr) {
      product.load(step.x + lane, slot, own);
      if (embeds) {
        product.template apply<true>(slot, step.x + lane, losses.data + lane, own, y);
      } else {
        product.template apply<false>(slot, step.x + lane, nullptr, own, y);
      }
    }
    if (step.r.data == nullptr) {
      AMORPHA_UNROLL
      for (std::size_t a = 0; a < D; ++a) y[a].store(to + a * out.width);
      return;
    }
    Field rest;
    product.load(step.r.data + lane, slot, rest);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a)
      rest[a].value = step.of_update * (rest[a].value - y[a].value);
    AMORPHA_UNROLL
    for (std::size_t a = 0; a < D; ++a) {
      Lanes sum{};
      if (step.of_out != 0.0) sum.load(to + a * out.width);
      sum.value *= step.of_out;
      sum.add_product(step.of_x, own[a]);
      AMORPHA_UNROLL
      for (std::size_t b = 0; b < D; ++b)
        sum.add_product(step.inverses[(slot * D + a) * D + b], rest[b]);
      sum.store(to + a * out.width);
    }
  };
  for_each(backend, springs.slots() << bits, one, chunk << bits);
}

}  // namespace amorpha::glass
