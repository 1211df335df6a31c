- query: training_funnel
  rows: [[indexed, 7], [readable, 6], [licence, 5], [verified, 4], [contamination, 3], [distinct, 2]]
