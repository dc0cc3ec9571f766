// What the analyses of one job get from each other, from the reference frame and from a log.

#include <atomic>
#include <cmath>

#include "job_fixture.hpp"

namespace amorpha::workflow {
namespace {

/// Its fields are each particle's x, and the last two digits of its id. Id 12 is not valid.
class Place final : public Analysis {
 public:
  explicit Place(std::atomic<int>& calls) : calls_(calls) {}

  void declare(Declaration& declared) override {
    declared.name = "place";
    declared.describes_structure = true;
    declared.output_fields();
  }

  [[nodiscard]] Layout layout(int /*dimension*/) const override {
    return {
        .fields = {{.name = "at", .statistics = Statistics::mean}, {"tens"}, {"ones"}, {"valid"}},
        .classes = {{"digits", {"tens", "ones"}}}};
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    ++calls_;
    const io::Snapshot& frame = frames.current;
    const auto field = [&]<class Of>(Of of) {
      Array<std::invoke_result_t<Of, Index>, 1> values(exec.host(), {frame.size()});
      for (Index row = 0; row < frame.size(); ++row) values(row) = of(row);
      return values;
    };
    Results results;
    results.fields["at"] = field([&](Index row) { return frame.positions(row, 0); });
    results.fields["tens"] =
        field([&](Index row) { return static_cast<int>(frame.ids(row) / 10); });
    results.fields["ones"] =
        field([&](Index row) { return static_cast<int>(frame.ids(row) % 10); });
    results.fields["valid"] = field([&](Index row) { return frame.ids(row) != 12; });
    return results;
  }

 private:
  std::atomic<int>& calls_;
};

/// Has a row for each particle that counts and whose `at` exceeds 2.5, with the change in the load.
class Pick final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "pick";
    declared.compares = true;
    declared.output_fields();
    declared.output_rows("picked", "picked", "The rows", {"value", "change"});
  }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return {.taken = {"at"}};
  }

  [[nodiscard]] Layout layout(int /*dimension*/) const override { return {.fields = {{"valid"}}}; }

  [[nodiscard]] Results compute(const Executor& /*exec*/, const Frames& /*frames*/) const override {
    return {};
  }

  void derive(const Executor& exec, const Frames& frames, std::span<const ColumnView> taken,
              Results& results) const override {
    const Array<double, 1> values = to_host(exec, taken[0].values);
    const Array<bool, 1> counted = to_host(exec, taken[0].counted);
    std::vector<double> picked;
    for (Index row = 0; row < values.size(); ++row) {
      if (counted(row) && values(row) > 2.5) picked.push_back(values(row));
    }
    const double change = frames.logged.at("load") - frames.logged_at_reference.at("load");
    results.tables = {{"picked",
                       Shape::rows,
                       {{"value", picked}, {"change", std::vector(picked.size(), change)}}}};
  }
};

/// Rows change their order, id 20 leaves and id 31 comes. Each x grows by 1 a frame.
class SharedResults : public JobInFolder {
 protected:
  SharedResults() {
    std::ofstream(folder / "run.csv") << "frame,id,x,y\n0,11,1,0\n0,12,4,1\n0,20,2,2\n"
                                         "1,20,3,2\n1,31,7,3\n1,11,2,0\n1,12,5,1\n"
                                         "2,12,6,1\n2,31,8,3\n2,11,3,0\n";
    std::ofstream(folder / "log.csv") << "frame,load\n0,1\n1,3\n2,7\n";
    job = {.source = {.paths = {folder / "run.csv"}},
           .analyses = {{[] { return std::make_unique<Pick>(); }},
                        {[this] { return std::make_unique<Place>(calls); }}},
           .settings = {{"box", "20,20"},
                        {"log", folder / "log.csv"},
                        {"columns", "id,at,place_valid,reference_y"},
                        {"output", folder / "out.csv"},
                        {"picked", folder / "picked.csv"}}};
  }

  std::atomic<int> calls = 0;
};
AMORPHA_ON_EACH_DEVICE(SharedResults);

TEST_P(SharedResults, StructureComesFromTheEarlierFrame) {
  job.settings.insert({{"lag", "1"}, {"by", "digits=2,<1,1>"}, {"summary", folder / "s.csv"}});
  run(exec, job);
  run(exec, job);
  auto files = take_files();
  EXPECT_EQ(files[folder / "out.csv"],
            "id,at,place_valid,reference_y\n20,2,1,2\n31,nan,0,nan\n11,1,1,0\n12,4,0,1\n"
            "12,5,0,1\n31,7,1,3\n11,2,1,0\n");
  EXPECT_EQ(files[folder / "picked.csv"], "frame,step,value,change\n2,2,7,4\n");
  EXPECT_EQ(
      files[folder / "s.csv"],
      "frame,step,mean_at,particles,invalid,mean_at_2,\"mean_at_1-1\",mean_at_rest,particles_2,"
      "\"particles_1-1\",particles_rest,load\n"
      "1,1,1.5,4,2,2,1,nan,1,1,0,3\n2,2,4.5,3,1,nan,2,7,0,1,1,7\n");
}

TEST_P(SharedResults, AFixedReferenceIsComputedOnce) {
  run(exec, job);
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(take_files()[folder / "out.csv"].ends_with("12,4,0,1\n31,nan,0,nan\n11,1,1,0\n"));
}

TEST_P(SharedResults, StructureCanComeFromTheLaterFrame) {
  job.settings["structure-from"] = "current";
  run(exec, job);
  EXPECT_EQ(take_files()[folder / "picked.csv"],
            "frame,step,value,change\n1,1,3,2\n1,1,7,2\n2,2,8,6\n2,2,3,6\n");
}

}  // namespace
}  // namespace amorpha::workflow
