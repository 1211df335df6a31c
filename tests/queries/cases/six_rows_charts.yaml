- query: rows_by_block_size
  columns: [xblock, launches]
  rows: [[16, 4], [64, 1], [128, 1], [256, 3]]
