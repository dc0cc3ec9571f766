#include "io/write_lock.hpp"

#include <unistd.h>

#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

using Locking = testing::InScratchFolder;

TEST_F(Locking, ExcludesASecondHolderUntilReleased) {
  {
    const WriteLock first(folder / "lock", "out.csv");
    EXPECT_REFUSED(WriteLock(folder / "lock", "out.csv"), FileError,
                   "out.csv: another process is writing this file");
    first.verify();
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  EXPECT_TRUE(WriteLock(folder / "lock", "out.csv").is_held());
}

TEST_F(Locking, TakesOverFromAnEarlierProcessOfTheSameNumber) {
  std::istringstream words([&] {
    const WriteLock lock(folder / "lock", folder);
    return testing::contents_of(folder / "lock");
  }());
  std::string host;
  std::string kernel;
  words >> host >> kernel;
  const WriteLock lock(save(concat(host, " ", kernel, " ", getpid(), " 1 1\n"), "lock"), folder);
  EXPECT_TRUE(lock.is_held());
}

TEST_F(Locking, ALostLockIsNoticedAndLeftToItsNewHolder) {
  {
    const WriteLock lock(folder / "lock", folder);
    save("another job's\n", "lock");
    EXPECT_FALSE(lock.is_held());
    EXPECT_REFUSED(lock.verify(), FileError, "taken over or removed");
  }
  EXPECT_EQ(testing::contents_of(folder / "lock"), "another job's\n");
}

}  // namespace
}  // namespace amorpha::io
