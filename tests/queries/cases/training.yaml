- query: training_funnel
  rows: [[indexed, 7], [readable, 6], [licence, 5], [verified, 4], [contamination, 3], [distinct, 2]]
- query: verified_funnel
  rows: [[indexed, 7], [readable, 6], [validated, 6], [verified, 5], [distinct, 4]]
- query: corpus_size
  columns: [entries, distinct_modules, repositories]
  rows: [[7, 6, 1]]
