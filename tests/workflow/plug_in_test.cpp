// An analysis that the library does not know gets all that the runner has.

#include <amorpha/io/trajectory.hpp>

#include "job_fixture.hpp"

namespace amorpha::workflow {
namespace {

/// Each particle's x times a factor. Particles with odd ids are not valid.
class Stretch final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "stretch";
    declared.options.add("factor", &factor_, "K", "Multiplies x").within(1, 9);
    declared.output_fields();
    declared.output_table("total", "total", "The sum of x", {"sum_x"});
  }

  [[nodiscard]] Layout layout(int /*dimension*/) const override {
    return {.fields = {{.name = "reach", .statistics = Statistics::mean}, {"valid"}}};
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    const io::Snapshot& frame = frames.current;
    Array<double, 1> reach(exec.host(), {frame.size()});
    Array<bool, 1> valid(exec.host(), {frame.size()});
    Results results{.scalars = {{"factor", Index{factor_}}}, .sums = {0.0}};
    for (Index row = 0; row < frame.size(); ++row) {
      reach(row) = factor_ * frame.positions(row, 0);
      valid(row) = frame.ids(row) % 2 == 0;
      results.sums[0] += frame.positions(row, 0);
    }
    results.fields["reach"] = to_device(exec, reach.view());
    results.fields["valid"] = std::move(valid);
    return results;
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& totals,
                                          const Reporter& /*reporter*/) override {
    return {{"total", Shape::curve, {{"sum_x", totals.sums}}}};
  }

 private:
  int factor_ = 1;
};

template <class T = double>
std::vector<T> column_of(const JobResult& result, const std::string& table,
                         const std::string& name) {
  for (const Table& candidate : result.tables) {
    for (const Table::Column& column : candidate.columns) {
      if (candidate.name == table && column.name == name)
        return std::get<std::vector<T>>(column.values);
    }
  }
  throw Error(concat("there is no column ", name, " in ", table));
}

class PlugIn : public JobInFolder {
 protected:
  PlugIn() {
    job.analyses = {{[] { return std::make_unique<Stretch>(); }, {{"factor", "3"}}}};
  }

  /// Three particles with ids 2, 4 and 5, whose x grows by 1 a frame.
  void supply_frames(Index count) {
    const auto supply = [this, count](Index index) -> std::optional<io::SuppliedFrame> {
      asked.push_back(index);
      if (index >= count) return std::nullopt;
      static constexpr std::array<std::int64_t, 3> ids{2, 4, 5};
      const auto shift = static_cast<double>(index);
      const auto positions = std::make_shared<std::array<double, 6>>(
          std::array{shift, 1.0, shift + 2.0, 7.0, shift + 9.0, 8.0});
      io::SuppliedFrame frame{.header = {},
                              .positions = {positions->data(), {3, 2}},
                              .ids = {ids.data(), {3}},
                              .owner = positions};
      frame.header.cell = particles::Cell::box({20.0, 10.0});
      return frame;
    };
    job.source = {.supply = supply};
  }

  std::vector<Index> asked;
};
AMORPHA_ON_EACH_DEVICE(PlugIn);

TEST_P(PlugIn, GetsColumnsASummaryAProfileAndSums) {
  supply_frames(2);
  job.settings = {{"profile", "y"}, {"profile-bins", "2"}, {"columns", "id,reach"}};
  const JobResult result = run(exec, job);
  EXPECT_EQ(asked, (std::vector<Index>{0, 1, 2}));
  EXPECT_EQ(column_of(result, "summary", "mean_reach"), (std::vector{3.0, 6.0}));
  EXPECT_EQ(column_of<Index>(result, "summary", "invalid"), (std::vector<Index>{1, 1}));
  EXPECT_EQ(column_of<Index>(result, "summary", "factor"), (std::vector<Index>{3, 3}));
  EXPECT_EQ(column_of(result, "profile", "mean_reach"), (std::vector{0.0, 6.0, 3.0, 9.0}));
  EXPECT_EQ(column_of(result, "total", "sum_x"), std::vector{25.0});
  ASSERT_EQ(result.fields.size(), 2U);
  const io::Snapshot& last = result.fields[1];
  ASSERT_EQ(last.columns.size(), 1U);
  EXPECT_EQ(last.ids(2), 5);
  EXPECT_EQ((std::get<Array<double, 1>>(last.columns[0].values)(2)), 30.0);
}

TEST_P(PlugIn, WritesItsFieldsAndReplacesItsOwnResults) {
  supply_frames(1);
  for (const char* name : {"out.csv", "out.dump", "out.xyz"}) {
    job.settings = {
        {"output", folder / name}, {"summary", folder / "s.csv"}, {"total", folder / "t.txt"}};
    run(exec, job);
    run(exec, job);
  }
  auto files = take_files();
  EXPECT_EQ(files[folder / "out.csv"],
            "frame,id,type,x,y,reach,valid\n0,2,1,0,1,0,1\n0,4,1,2,7,6,1\n0,5,1,9,8,27,0\n");
  EXPECT_EQ(files[folder / "s.csv"],
            "frame,step,mean_reach,particles,invalid,factor\n0,0,3,3,1,3\n");
  EXPECT_EQ(files[folder / "t.txt"], "# sum_x\n11\n");
}

TEST_P(PlugIn, ResumesBesideOtherAnalyses) {
  job.analyses.push_back({analysis_named("rdf"), {{"rmax", "3"}, {"output", folder / "g.csv"}}});
  job.settings = {{"output", folder / "out.dump"}, {"total", folder / "t.csv"}, {"digits", "17"}};
  expect_same_bytes_after_a_stop({1, 2, 3, 4}, 3);
}

TEST_P(PlugIn, HasItsOptionsCheckedAndRecorded) {
  job.settings = {{"total", folder / "t.csv"}, {"resume", "true"}};
  const Reporter failing{.progress = [](const Progress&) { throw Interrupted(); }};
  EXPECT_THROW(run(exec, job, failing), Interrupted);
  Settings& own = job.analyses[0].settings;
  own = {{"factor", "4"}};
  EXPECT_REFUSED(run(exec, job), FormatError, "--factor was '3' and is now '4'");
  own = {{"factor", "10"}};
  EXPECT_REFUSED(run(exec, job), UsageError, "--factor is 10, but must be 1 to 9");
  own = {{"facter", "3"}};
  EXPECT_REFUSED(run(exec, job), UsageError, "stretch has no option --facter; it takes --factor");
  EXPECT_EQ(describe(job.analyses[0].make).options.all().front().help, "Multiplies x (default 1)");
}

TEST_P(PlugIn, ATrajectoryReadsSuppliedFramesInAnyOrder) {
  supply_frames(3);
  io::Trajectory trajectory = io::Trajectory::open(job.source);
  EXPECT_EQ(trajectory.count(exec), 3);
  EXPECT_EQ(trajectory.read(exec, 0).value().parse(exec).positions(2, 0), 9.0);
  EXPECT_EQ(trajectory.read(exec, 2).value().parse(exec).positions(2, 0), 11.0);
  EXPECT_FALSE(trajectory.read(exec, 3));
}

}  // namespace
}  // namespace amorpha::workflow
