# Worked out from the code of the rows in patterns.py. The perceptron has two activations, and the last row no pattern.
- query: pattern_counts
  rows: [[epilogue, 2, 2, 3, "rows:1"], [convolution_block, 1, 1, 1, "rows:1"], [scan, 1, 1, 1, "rows:3"]]
- query: pattern_rows
  params: {pattern: scan}
  columns: [entry_id, entry_point, in_module, kernels]
  rows: [["rows:3", ShortRunningTotal, true, [triton_per_fused_cumsum_sqrt_0]]]
- query: uncovered_core_ops
  where: {op: sigmoid}
  rows: [[sigmoid, activation]]
- query: uncovered_core_ops
  where: {op: convolution}
  count: 0
