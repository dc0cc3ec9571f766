#include "core/cuda_backend.cuh"
#include "glass/elastic/assembly_impl.hpp"
#include "glass/elastic/fields_impl.hpp"
#include "glass/elastic/free_motions_impl.hpp"
#include "glass/elastic/local_moduli_impl.hpp"
#include "glass/elastic/pieces_impl.hpp"
#include "glass/elastic/relax_impl.hpp"
#include "glass/elastic/solid_impl.hpp"

namespace amorpha::glass {

template struct AssemblyKernels<Cuda, 2>;
template struct AssemblyKernels<Cuda, 3>;
template struct BondKernels<Cuda, 2>;
template struct BondKernels<Cuda, 3>;
template struct FieldKernels<Cuda>;
template struct LocalKernels<Cuda, 2>;
template struct LocalKernels<Cuda, 3>;
template struct MotionKernels<Cuda>;
template struct PieceKernels<Cuda, 2>;
template struct PieceKernels<Cuda, 3>;
template struct RelaxKernels<Cuda, 2>;
template struct RelaxKernels<Cuda, 3>;
template struct ShellKernels<Cuda, 2>;
template struct ShellKernels<Cuda, 3>;
template struct SolidKernels<Cuda, 2>;
template struct SolidKernels<Cuda, 3>;

}  // namespace amorpha::glass
