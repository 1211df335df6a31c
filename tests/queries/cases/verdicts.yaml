# Worked out from verdicts.py. Rows 0 and 1 share their code, and row 8 was never judged.
- query: run_history
  columns: [run_id, finished, backend, judged, pass, wrapper_fault, repaired, mismatch, errors, undecided]
  rows:
    - [r0, true, compile, 2, 0, 0, 0, 0, 0, 2]
    - [r1, true, gpu, 6, 2, 1, 1, 1, 1, 1]
    - [r2, false, gpu, 2, 1, 1, 0, 0, 0, 0]
- query: verdict_counts
  rows:
    - [pass, 3, 33.3, 0]
    - [wrapper_fault, 2, 22.2, 1]
    - [compiles, 1, 11.1, 0]
    - [inconclusive, 1, 11.1, 0]
    - [mismatch, 1, 11.1, 0]
    - [not validated, 1, 11.1, 0]
- query: pass_rate_by_op
  includes:
    - [mul, 7, 6, 3, 1, 50.0, 66.7]
    - [sigmoid, 2, 2, 2, 0, 100.0, 100.0]
    - [add, 3, 2, 0, 1, 0.0, 50.0]
    - [randn_like, 1, 0, 0, 0, null, null]
- query: pass_rate_by_kernel_kind  # row 5 has two kinds
  rows:
    - [pointwise, 5, 4, 3, 1, 75.0, 100.0]
    - [persistent_reduction, 3, 3, 1, 0, 33.3, 33.3]
    - [split_scan, 1, 0, 0, 0, null, null]
- query: pass_rate_by_repository
  rows: [[b/y, 4, 3, 2, 0, 66.7, 66.7], [a/x, 3, 3, 1, 1, 33.3, 66.7], [c/z, 1, 0, 0, 0, null, null]]
- query: failure_causes
  rows:
    - [wrapper_fault, binding, 2, 1, "rows:2", swapped]
    - [inconclusive, random, 1, 0, "rows:4", draws noise]
    - [mismatch, first_graph_only, 1, 0, "rows:3", stops at the branch]
- query: needed_rewrites
  rows: [[grid, 7, 87.5, "rows:0"], [(imports as published), 1, 12.5, "rows:4"], [split_scan_grid, 1, 12.5, "rows:7"]]
- query: untested
  columns: [entry_id, status, backend]
  rows: [["rows:4", inconclusive, gpu], ["rows:7", compiles, compile], ["rows:8", not validated, null]]
- query: untested_ops
  first: [[mean, 2, 1, "rows:6"]]
  includes: [[std, 1, 0, "rows:8"]]
- query: untested_ops  # a repaired row has it
  where: {op: add}
  rows: []
- query: repaired_rows
  rows: [["rows:2", ShiftDeclaredFirst, binding, swapped, r1]]
- query: first_graph_only
  rows: [["rows:3", BranchesOnData, a/x, mismatch, stops at the branch]]
- query: timings  # row 5 keeps its timing through a later run without one
  columns: [entry_id, eager_us, triton_us, speedup, launch_bound, run_id]
  rows: [["rows:5", 100, 400, 0.25, false, r1], ["rows:0", 30, 20, 1.5, true, r1], ["rows:1", 30, 20, 1.5, true, r1]]
- query: compiler_reports
  rows:
    - ["rows:7", scan, sm_80, 8, 255, 16, 64, 900, 7000]
    - ["rows:0", swish, H100, 4, 16, 0, 0, 90, 4000]
    - ["rows:1", swish, H100, 4, 16, 0, 0, 90, 4000]
    - ["rows:7", fill, sm_80, 1, 8, 0, 0, 40, 2000]
