#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <pthread.h>

#include <amorpha/core/array.hpp>
#include <amorpha/core/version.hpp>
#include <chrono>

#include "exit.hpp"
#include "module.hpp"

namespace amorpha::python {
namespace {

/// Only this thread runs signal handlers, so the others need not wait for the interpreter lock.
unsigned long main_thread = 0;

void note_main_thread() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

/// Lets Python run its signal handlers. If one raises, its exception stays set.
bool signal_raised() {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point next_check;
  if (PyThread_get_thread_ident() != main_thread) return false;
  if (Clock::now() < next_check || Py_IsInitialized() == 0) return false;
  next_check = Clock::now() + std::chrono::milliseconds(100);
  const Locked locked;
  return PyErr_CheckSignals() != 0;
}

bool should_stop() { return is_exiting() || signal_raised(); }

/// A message may hold a file name that is not UTF-8.
nb::object message_of(const std::exception& error) {
  return nb::steal(PyUnicode_DecodeFSDefault(error.what()));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted&) {
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_KeyboardInterrupt);
  } catch (const InvalidArgument& error) {
    PyErr_SetObject(PyExc_ValueError, message_of(error).ptr());
  } catch (const FormatError& error) {
    PyErr_SetObject(nb::module_::import_("amorpha._errors").attr("FormatError").ptr(),
                    message_of(error).ptr());
  } catch (const FileError& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code(), message_of(error)).ptr());
  } catch (const OutOfMemory& error) {
    PyErr_SetObject(PyExc_MemoryError, message_of(error).ptr());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, "out of memory");
  }
}

Executor executor_named(std::string_view name, int threads) {
  if (name != "auto" && !name.starts_with("cuda")) return Executor::from_name(name, threads);
  static_cast<void>(survey_gpus());  // With the interpreter lock, so that no fork interrupts it.
  const Unlocked unlocked;           // A GPU's first use may wait for a queued Python callback.
  return Executor::from_name(name, threads);
}

nb::typed<nb::dict, nb::str, nb::any> describe_build() {
  const BuildInfo build = build_info();
  nb::list gpus;
  for (const GpuInfo& gpu : survey_gpus().gpus) gpus.append(gpu.name);
  nb::dict info;
  info["version"] = build.version;
  info["compiler"] = build.compiler;
  info["cuda"] = build.cuda;
  info["mpi"] = build.mpi;
  info["simd"] = simd_name();
  info["gpus"] = gpus;
  return info;
}

}  // namespace

void bind_core(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // What daemon threads hold at exit would be listed.
  note_main_thread();
  stop_work_at_exit();
  module.attr("version") = build_info().version;
  module.def(
      "build_info", describe_build,
      "What this build contains, and the GPUs that it can see.\n\n"
      "The keys are ``version``, ``compiler``, ``cuda`` and ``mpi``, of which the last two are "
      "empty if they are not built in; ``simd``, the CPU's instruction set in use; and "
      "``gpus``, a list of names.");

  nb::class_<Executor>(module, "Executor")
      .def("__init__",
           [](Executor* self, std::string_view device, int threads) {
             new (self) Executor(executor_named(device, threads).with_stop_check(should_stop));
           })
      .def(
          "on_stream",
          [](const Executor& self, std::uintptr_t stream, nb::handle /*owner*/) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds a stream.
            return Executor::cuda(self.device().gpu, reinterpret_cast<void*>(stream),
                                  self.threads())
                .with_stop_check(should_stop);
          },
          nb::keep_alive<0, 3>())
      .def_prop_ro("why_not_gpu", &Executor::why_not_gpu)
      .def_prop_ro("gpu", [](const Executor& self) { return self.device().gpu; });
}

}  // namespace amorpha::python
