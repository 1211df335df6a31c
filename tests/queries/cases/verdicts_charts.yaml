- query: rows_by_run  # rows 0 and 1 share their code
  columns: [run_id, n_rows, passed, repaired]
  rows: [[r2, 2, 1, 0], [r1, 7, 3, 1], [r0, 3, 0, 0]]
- query: run_rows
  params: {run: r0}
  columns: [entry_id, status]
  rows: [["rows:0", compiles], ["rows:1", compiles], ["rows:7", compiles]]
- query: failed_rows
  params: {status: wrapper_fault, cause: binding}
  columns: [entry_id, repaired, detail]
  rows: [["rows:2", true, swapped], ["rows:6", false, no repair held]]
- query: verdicts_by_op
  where: {op: sigmoid}
  rows: [[sigmoid, pass, 2, 2]]
