// `amorpha plot` is written in Python; this hands over to it, as git does to its subcommands.

#include <unistd.h>

#include <amorpha/core/error.hpp>
#include <filesystem>

#include "command.hpp"

namespace amorpha::app {

void hand_over_to_plot(char** arguments) {
  // The one beside this command comes first: its environment need not be activated.
  std::error_code unknown;
  std::string sibling =
      std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename("amorpha-plot");
  arguments[0] = sibling.data();
  if (!unknown) execv(sibling.c_str(), arguments);
  execvp("amorpha-plot", arguments);
  throw Error(
      "plotting needs the Python package and matplotlib: in amorpha's source folder, run "
      "pip install '.[plot]'");
}

}  // namespace amorpha::app
