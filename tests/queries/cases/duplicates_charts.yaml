- query: op_frequency  # rows 1 to 3 are one module, 4 is near them, and 5 and 6 are one
  columns: [op, n_rows, n_distinct]
  includes: [[tanh, 4, 2], [cos, 2, 1]]
- query: op_frequency
  params: {level: near}
  columns: [op, n_rows, n_distinct]
  includes: [[tanh, 4, 1]]
- query: unlocked_rows
  params: {supported: "abs,tanh,exp", added: cos}
  columns: [entry_id, lacked]
  rows: [["rows:5", [cos]], ["rows:6", [cos]]]
- query: unlocked_rows  # rows 5 and 6 ran before `mul` was added
  params: {supported: "abs,tanh,exp", added: "cos,sin,mul"}
  columns: [entry_id]
  rows: [["rows:1"], ["rows:2"], ["rows:3"], ["rows:4"]]
- query: rows_by_ops_per_kernel
  rows: [[1, 4, 8]]
- query: rows_by_license  # MIT and mit are one licence
  rows: [[MIT, permissive, 5, 4], [GPL-3.0-only, copyleft, 1, 1]]
- query: rows_by_license_category
  rows: [[permissive, 5], [copyleft, 1]]
- query: license_category_rows
  params: {category: copyleft}
  rows: [["rows:3", Bend, c/taken, [GPL-3.0]]]
- query: duplicate_group_rows
  params: {id: "rows:2"}
  columns: [repo_name]
  rows: [[a/first], [b/fork], [c/taken]]
- query: distinct_op_rows
  params: {op: cos}
  columns: [entry_id]
  rows: [["rows:5"]]
- query: shared_with
  params: {repo: e/fork}
  columns: [matched, n_copies, repositories, copies]
  rows: [[module, 1, [a/first], ["rows:5"]]]
- query: shared_rows
  params: {repo_name: a/first}
  columns: [entry_id, matched]
  rows: [["rows:1", module], ["rows:5", module]]
