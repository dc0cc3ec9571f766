#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <amorpha/core/array.hpp>
#include <cstdlib>
#include <string>
#include <vector>

/// Expects an exception of this type whose message contains `text`.
#define EXPECT_REFUSED(statement, Exception, text)   \
  EXPECT_THAT([&] { static_cast<void>(statement); }, \
              ::testing::ThrowsMessage<Exception>(::testing::HasSubstr(text)))

/// Runs a suite derived from OnEachDevice on the CPU and on the GPU.
#define AMORPHA_ON_EACH_DEVICE(Suite)                                   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("cpu", "cuda"), \
                           [](const auto& test) { return std::string(test.param); })

namespace amorpha::testing {

class OnEachDevice : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (std::string_view(GetParam()) == "cuda" && survey_gpus().gpus.empty()) {
      ASSERT_EQ(std::getenv("AMORPHA_REQUIRE_GPU"), nullptr) << survey_gpus().why_none;
      GTEST_SKIP() << survey_gpus().why_none;
    }
    exec = Executor::from_name(GetParam());
  }

  Executor exec = Executor::cpu();
};

template <class T>
Array<T, 1> upload(const Executor& exec, const std::vector<T>& values) {
  return to_device(exec, View<const T, 1>(values.data(), {std::ssize(values)}));
}

/// All elements, row by row.
template <class T, int Rank>
std::vector<T> download(const Executor& exec, const Array<T, Rank>& array) {
  const Array<T, Rank> host = to_host(exec, array.view());
  return std::vector<T>(host.data(), host.data() + host.size());
}

}  // namespace amorpha::testing
