#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"

namespace amorpha::workflow {

/// Records in a temporary file, which is made for the first.
class Spill {
 public:
  [[nodiscard]] bool empty() const { return !file_; }

  void append(std::string_view record) {
    if (!file_) file_ = io::File::temporary();
    file_->write(record);
    starts_.push_back(starts_.back() + record.size());
  }

  [[nodiscard]] std::string read(std::size_t number) const {
    std::string record(starts_.at(number + 1) - starts_[number], '\0');
    record.resize(file_->read_at(starts_[number], record));
    return record;
  }

 private:
  std::optional<io::File> file_;
  std::vector<std::uint64_t> starts_{0};
};

}  // namespace amorpha::workflow
