#pragma once

#include <amorpha/core/array.hpp>
#include <memory>

namespace amorpha::sparse {

/// One of a matrix's arrays: its own, or a packed one that it borrows.
template <class T>
class Storage {
 public:
  Storage() = default;
  explicit Storage(Array<T, 1> array) : owned_(std::move(array)) {}
  /// `owner`, if any, is kept alive for as long as the view is in use.
  Storage(View<T, 1> borrowed, std::shared_ptr<const void> owner)
      : borrowed_(borrowed), owner_(std::move(owner)), is_borrowed_(true) {}

  [[nodiscard]] View<T, 1> view() { return is_borrowed_ ? borrowed_ : owned_.view(); }
  [[nodiscard]] View<const T, 1> view() const {
    return is_borrowed_ ? View<const T, 1>(borrowed_) : owned_.view();
  }
  [[nodiscard]] const T* data() const { return view().data(); }
  [[nodiscard]] Index size() const { return view().size(); }
  [[nodiscard]] Device device() const { return view().device(); }
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }

  /// See Buffer::detach_from_stream.
  void detach_from_stream() noexcept { owned_.detach_from_stream(); }

 private:
  Array<T, 1> owned_;
  View<T, 1> borrowed_;
  std::shared_ptr<const void> owner_;
  bool is_borrowed_ = false;
};

}  // namespace amorpha::sparse
