#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include <amorpha/io/matrix_market.hpp>

#include "arrays.hpp"
#include "sparse.hpp"

namespace amorpha::python {
namespace {

using Path = std::filesystem::path;

std::variant<SharedMatrix, Result> read_file(const Executor& exec, const Path& path) {
  io::MarketMatrix matrix = run_released(exec, [&] { return io::read_matrix_market(exec, path); });
  if (auto* dense = std::get_if<Array<double, 2>>(&matrix)) {
    return result_of(std::move(*dense));
  }
  if (auto* dense = std::get_if<Array<std::complex<double>, 2>>(&matrix)) {
    return result_of(std::move(*dense));
  }
  return shared(std::get<sparse::Matrix>(std::move(matrix)));
}

template <class Matrix>
void write_file(const Executor& exec, const Path& path, const Matrix& matrix,
                const io::MarketOptions& options) {
  run_released(exec, [&] {
    io::write_matrix_market(exec, path, matrix, options);
    return true;
  });
}

}  // namespace

void bind_matrix_market(nb::module_& module) {
  nb::enum_<io::MarketSymmetry>(module, "MarketSymmetry")
      .value("general", io::MarketSymmetry::general)
      .value("symmetric", io::MarketSymmetry::symmetric)
      .value("skew_symmetric", io::MarketSymmetry::skew_symmetric)
      .value("hermitian", io::MarketSymmetry::hermitian);
  nb::enum_<io::MarketField>(module, "MarketField")
      .value("real", io::MarketField::real)
      .value("integer", io::MarketField::integer)
      .value("pattern", io::MarketField::pattern)
      .value("complex", io::MarketField::complex);
  nb::class_<io::MarketOptions>(module, "MarketOptions")
      .def(nb::init<io::MarketSymmetry, std::optional<io::MarketField>, std::string>(), nb::arg(),
           nb::arg().none(), nb::arg());

  module.def("read_market", read_file);
  module.def("write_market", write_file<sparse::Matrix>);
  module.def(
      "write_dense_market",
      [](const Executor& exec, const Path& path, const Input& array,
         const io::MarketOptions& options) {
        if (array.dtype() == nb::dtype<double>()) {
          write_file(exec, path, view_of<double, 2>(array), options);
        } else {
          write_file(exec, path, view_of<std::complex<double>, 2>(array), options);
        }
      },
      nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg());
}

}  // namespace amorpha::python
