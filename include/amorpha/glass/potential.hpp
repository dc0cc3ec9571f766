#pragma once

// Pair and embedded-atom potentials. docs/potentials.md gives their formulas.

#include <amorpha/core/config.hpp>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace amorpha::glass {

/// 4ε ((σ/r)¹² − (σ/r)⁶) below a cutoff. It needs the frame's types, unless it has only one pair
/// and the frame has none.
struct LennardJones {
  /// What vanishes at the cutoff.
  enum class Truncation : std::uint8_t {
    shifted_force,  ///< The energy and the force.
    shifted,        ///< The energy.
    plain,          ///< Neither.
  };

  struct Pair {
    std::int32_t first = 1;  ///< The two types, in either order.
    std::int32_t second = 1;
    double epsilon = 1.0;
    double sigma = 1.0;
    double cutoff = 2.5;  ///< A length, and not a multiple of sigma.
  };

  std::vector<Pair> pairs;
  Truncation truncation = Truncation::shifted_force;
};

/// (ε/α)(1 − r/s)^α below the mean diameter s. It needs the frame's diameters.
struct SoftSpheres {
  double epsilon = 1.0;
  double alpha = 2.0;  ///< Over 1. 2 is harmonic and 2.5 Hertzian.
};

inline constexpr int max_smoothing_order = 5;

/// ε (x⁻ⁿ + c₀ + c₂ x² + …) in x = r/s, with s = (Dᵢ + Dⱼ)/2 · (1 − nonadditivity |Dᵢ − Dⱼ|). It
/// needs the frame's diameters.
struct InversePower {
  double epsilon = 1.0;
  double exponent = 10.0;
  double reduced_cutoff = 1.4;
  int smoothing_order = 3;  ///< φ and this many derivatives vanish at the cutoff.
  double nonadditivity = 0.0;

  /// c₀, c₂ and so on: one more than the smoothing order.
  [[nodiscard]] std::vector<double> coefficients() const;
};

/// Tables of φ and −φ′. As in LAMMPS, each is interpolated by a cubic spline of its own, so φ″ is
/// the slope of the force's. Rows of zeros at the end lie past the cutoff. Types are as for
/// LennardJones.
struct Tabulated {
  struct Pair {
    std::int32_t first = 1;
    std::int32_t second = 1;
    std::vector<double> r = {};  ///< Positive and rising; at least 4.
    std::vector<double> energy = {};
    std::vector<double> force = {};  ///< −φ′
    double cutoff = 0.0;             ///< Within the table; 0 is its end.
    /// The force's slope at the table's two ends. By default they are extrapolated.
    std::optional<std::array<double, 2>> force_slopes = std::nullopt;
  };

  std::vector<Pair> pairs;
};

/// Whether a table's force jumps at its cutoff. If so, φ″ has a spike there that moduli leave out.
/// @throws InvalidArgument for a bad table.
[[nodiscard]] bool force_jumps_at_cutoff(const Tabulated::Pair& given);

/// U = Σᵢ F(ρᵢ) + ½ Σ φ(r), with ρᵢ = Σⱼ f(rᵢⱼ). Tables start at 0 and have even steps, and are
/// interpolated by LAMMPS's local cubics. It needs the frame's types, unless it has only one.
struct EmbeddedAtom {
  using Table = std::vector<double>;  ///< At least 5 values.

  struct Element {
    std::string name;
    double mass = 1.0;
    Table embedding = {};  ///< F(ρ)
    /// f(r): the density that it gives an atom of each element. One table serves for all.
    std::vector<Table> densities = {};
    std::vector<Table> pair_energies = {};  ///< r φ(r), with each element up to itself.
  };

  std::vector<Element> elements;
  std::vector<std::size_t> element_of_type;  ///< For the types 1, 2, …: a place in `elements`.
  double density_step = 0.0;
  double distance_step = 0.0;
  double cutoff = 0.0;
  /// F is a straight line from this density on. By default that is the end of its table.
  std::optional<double> straight_from = std::nullopt;
};

/// Any of the potentials above.
using Potential = std::variant<LennardJones, SoftSpheres, InversePower, Tabulated, EmbeddedAtom>;

/// Checks a potential's parameters.
/// @throws InvalidArgument, naming the parameter, for one out of range or a pair given twice.
void validate(const Potential& potential);

/// As validate(), for one pair's parameters, whatever its types.
void validate_pair(const LennardJones::Pair& pair);
void validate_pair(const Tabulated::Pair& pair);

/// Names the first pair whose force jumps at the cutoff, and what that means; else it is empty.
/// @throws InvalidArgument for a table that validate() refuses.
[[nodiscard]] std::string force_jump_warning(const Potential& potential);

/// Whether the potential takes sizes from the diameters, and not parameters from the types.
[[nodiscard]] bool uses_diameters(const Potential& potential);

}  // namespace amorpha::glass
