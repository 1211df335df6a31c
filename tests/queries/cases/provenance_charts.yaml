- query: rows_by_origin
  rows: [[found, 4], [repository_gone, 1]]
- query: rows_by_license_check
  rows: [[agrees, 3], [disagrees, 1]]
- query: license_check_rows
  params: {outcome: disagrees}
  rows: [["rows:3", octo/nets, [Apache-2.0], [MIT], LICENSE]]
