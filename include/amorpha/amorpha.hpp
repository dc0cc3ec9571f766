#pragma once

// The whole public interface.

#include <amorpha/amg/hierarchy.hpp>
#include <amorpha/amg/solve.hpp>
#include <amorpha/amg/stages.hpp>
#include <amorpha/core/array.hpp>
#include <amorpha/core/version.hpp>
#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/evolve/lineage.hpp>
#include <amorpha/evolve/population.hpp>
#include <amorpha/evolve/robustness.hpp>
#include <amorpha/fft/functions.hpp>
#include <amorpha/glass/correlation.hpp>
#include <amorpha/glass/elasticity.hpp>
#include <amorpha/glass/structure_factor.hpp>
#include <amorpha/io/evolution_checkpoint.hpp>
#include <amorpha/io/input_file.hpp>
#include <amorpha/io/matrix_market.hpp>
#include <amorpha/io/potential_file.hpp>
#include <amorpha/io/table_reader.hpp>
#include <amorpha/io/table_writer.hpp>
#include <amorpha/io/trajectory.hpp>
#include <amorpha/particles/flips.hpp>
#include <amorpha/particles/measures.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <amorpha/particles/rdf.hpp>
#include <amorpha/particles/statistics.hpp>
#include <amorpha/particles/strain.hpp>
#include <amorpha/random/streams.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>
#include <amorpha/workflow/evolution_folder.hpp>
#include <amorpha/workflow/evolution_job.hpp>
#include <amorpha/workflow/evolution_reports.hpp>
#include <amorpha/workflow/job.hpp>
#include <amorpha/workflow/survey.hpp>
