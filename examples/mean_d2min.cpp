// Prints the mean D²min of each frame against the first: mean_d2min TRAJECTORY CUTOFF

#include <amorpha/amorpha.hpp>
#include <iostream>
#include <string>

int main(int argc, char** argv) try {
  using namespace amorpha;
  if (argc != 3) throw InvalidArgument("usage: mean_d2min TRAJECTORY CUTOFF");
  const Executor exec = Executor::cpu();
  io::Trajectory trajectory({argv[1]});

  const io::Snapshot first = trajectory.read(exec, 0).value().parse(exec);
  const particles::StrainReference reference(exec, first.view(), {.cutoff = std::stod(argv[2])});
  for (Index frame = 1; const auto raw = trajectory.read(exec, frame); ++frame) {
    const io::Snapshot current = raw->parse(exec);
    const particles::LocalStrain strain = local_strain(exec, reference, current.view());
    const auto summary = particles::summarize(exec, strain.d2min.view(), strain.valid.view());
    std::cout << frame << ' ' << summary.mean << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
