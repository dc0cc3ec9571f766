#include "evolve/standard/annotation.hpp"

#include <algorithm>
#include <utility>

#include "core/widest.hpp"
#include "evolve/genes.hpp"

namespace amorpha::evolve::standard {
namespace {

/// Adds the features of one strand, going once round the circle from a terminator. RNAs that share
/// a gene also share their terminator, so the stretches between terminators are independent.
template <class AnyStrand>
class StrandReader {
 public:
  StrandReader(AnyStrand strand, double w_max, Annotation& found)
      : strand_(strand), w_max_(w_max), rnas_(found.rnas.all), genes_(found.genes.all) {}

  void read(int number, std::span<const Piece> pieces, const Organism& parent) {
    if (strand_.length < promoter_size) return;
    const std::size_t first_rna = rnas_.size();
    const std::size_t first_gene = genes_.size();
    int start = terminator_ahead(strand_, 0);
    if (start < 0) return add_unterminated(first_rna);
    int done = -1;
    int at = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Piece piece =
          number == 0 ? pieces[i] : pieces[pieces.size() - 1 - i].reversed(parent.bits.length);
      const int begin = std::exchange(at, at + piece.length);
      if (piece.length <= promoter_size + terminator_size) continue;
      const int first = begin + promoter_size + terminator_ahead(strand_, begin + promoter_size);
      const int last = at - terminator_size - terminator_behind(strand_, at - terminator_size);
      if (first >= last) continue;
      if (done < 0) {
        start = first;
      } else {
        scan(done, first);
      }
      inherit(parent.features.rnas.on(piece.strand), first, last, begin - piece.position, rnas_);
      inherit(parent.features.genes.on(piece.strand), first, last, begin - piece.position, genes_);
      done = last;
    }
    scan(done < 0 ? start : done, start + strand_.length);
    wrap(std::span(rnas_).subspan(first_rna));
    wrap(std::span(genes_).subspan(first_gene));
  }

 private:
  [[nodiscard]] std::uint8_t fifths_of(int promoter) const {
    return static_cast<std::uint8_t>(5 - mismatches(strand_, promoter));
  }

  void add_unterminated(std::size_t first_rna) {
    all_promoters(strand_, 0, strand_.length, [&](int promoter) {
      rnas_.push_back({promoter + promoter_size, -1, fifths_of(promoter), false, false});
      return true;
    });
    wrap(std::span(rnas_).subspan(first_rna));
  }

  /// Finds what starts in (after, through], two terminators.
  void scan(int after, int through) {
    int terminator = after;
    std::size_t block = genes_.size();  // The first gene before that terminator.
    std::size_t carried = block;        // The first that the latest RNA carries.
    int last_functional = -1;
    const auto add_up_block = [&] {
      for (std::size_t i = block + 1; i < genes_.size(); ++i) {
        genes_[i].fifths += genes_[i - 1].fifths;
      }
      block = carried = genes_.size();
    };
    const int first_promoter = after + 1 - promoter_size;
    all_promoters(strand_, first_promoter, through - after, [&](int promoter) {
      const int begin = after + 1 + strand_.wrapped(promoter - first_promoter);
      if (begin > terminator) {
        add_up_block();
        terminator = begin + terminator_ahead(strand_, begin);
        const auto add_gene = [&](int offset, int codons) {
          const Protein p = translate(strand_, begin + offset, codons, w_max_);
          genes_.push_back({p.position, codons, 0, p.functional, p.m, p.w, p.h});
          if (p.functional) last_functional = p.position;
          return true;
        };
        all_genes_within(strand_, begin, terminator + terminator_size - begin, add_gene);
      }
      while (carried < genes_.size() && genes_[carried].position < begin) ++carried;
      const bool is_coding = carried < genes_.size();
      rnas_.push_back({begin, terminator + terminator_size - begin, fifths_of(promoter), is_coding,
                       last_functional >= begin});
      if (is_coding) genes_[carried].fifths += rnas_.back().fifths;
      return true;
    });
    add_up_block();
  }

  /// Copies what comes to start in (after, through] when it is moved by `shift`.
  template <class Feature>
  static void inherit(std::span<const Feature> from, int after, int through, int shift,
                      std::vector<Feature>& to) {
    const std::size_t before = to.size();
    const auto [first, end] = first_from(from, after + 1 - shift, through + 1 - shift);
    to.insert(to.end(), from.data() + first, from.data() + end);
    if (shift == 0) return;
    for (Feature& feature : std::span(to).subspan(before)) feature.position += shift;
  }

  /// Moves what lies past the origin to the front.
  template <class Feature>
  void wrap(std::span<Feature> features) const {
    auto past = features.end();
    while (past != features.begin() && std::prev(past)->position >= strand_.length) {
      (--past)->position -= strand_.length;
    }
    std::rotate(features.begin(), past, features.end());
  }

  AnyStrand strand_;
  double w_max_;
  std::vector<Transcription>& rnas_;
  std::vector<Gene>& genes_;
};

}  // namespace

void annotate(Strand genome, double w_max, std::span<const Piece> pieces, const Organism& parent,
              Annotation& found) {
  found.rnas.all.clear();
  found.genes.all.clear();
  with_avx2([&] { StrandReader(genome, w_max, found).read(0, pieces, parent); });
  found.rnas.leading = found.rnas.all.size();
  found.genes.leading = found.genes.all.size();
  with_avx2([&] { StrandReader(Lagging{genome}, w_max, found).read(1, pieces, parent); });
}

}  // namespace amorpha::evolve::standard
