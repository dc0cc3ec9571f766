#pragma once

#include <amorpha/io/output_file.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support.hpp"

namespace amorpha::testing {

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::string bytes_of(const std::vector<io::Chunk>& chunks) {
  std::string bytes;
  for (const io::Chunk& chunk : chunks) bytes += chunk.bytes;
  return bytes;
}

/// Gives each test an empty folder.
class InScratchFolder : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string name = ::testing::TempDir() + "amorpha-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path save(const std::string& bytes, const std::string& name = "input") {
    std::filesystem::remove(folder / name);  // Emptying a file makes ext4 flush it.
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  std::filesystem::path folder;
  Executor exec = Executor::cpu(1);
};

}  // namespace amorpha::testing
