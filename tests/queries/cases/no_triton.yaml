# What could not be counted is NULL, never 0.
- query: overview
  rows: [[rows, 1, 0, 0, null, null, null]]
- query: published_figures
  columns: [figure, n_rows, of_rows, percent]
  includes: [[distinct python_code, 1, 1, 100.0], [uses extern_kernels, null, 0, null]]
