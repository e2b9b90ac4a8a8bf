// What two neighbours in the table say about each other. This is C++ too: the host applies it between
// batches, and wherever it has the last word on `distance`.

// Then both are piled up.
INLINE bool is_unresolved(const PairRules rules, const Peak earlier, const Peak later) {
  return later.position - earlier.position < rules.resolving;
}

INLINE unsigned flags_from_earlier(const PairRules rules, const Peak earlier, const Peak later) {
  const long gap = later.position - earlier.position;
  const bool stays_loud = rules.has_level && later.quiet == earlier.quiet && gap < rules.samples;
  return (is_unresolved(rules, earlier, later) || stays_loud ? FlagPileup : 0) |
         (gap < rules.baseline ? FlagBaseline : 0);
}

// Whether the valley between two peaks stays more than a quarter of the way up the lower one.
INLINE bool share_a_foot(const PairRules rules, const Peak earlier, const Shape first, const Peak later,
                         const Shape second) {
  const long gap = later.position - earlier.position;
  const bool later_is_lower = later.height < earlier.height;
  const long to_base = later_is_lower ? second.edges[0] - second.bases[0] : first.bases[1] - first.edges[1];
  const double valley = later_is_lower ? second.lowest[0] : first.lowest[1];
  const double ground = fmax(first.lowest[0], second.lowest[1]);
  return gap < rules.samples && to_base < gap &&
         valley - ground > 0.25 * (fmin(earlier.height, later.height) - ground);
}
