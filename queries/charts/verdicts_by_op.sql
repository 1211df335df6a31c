-- Verdicts by op
-- Rows by their verdict and the ops that `forward` reaches. `op_rows` is the op's total.
SELECT op, coalesce(status, 'not validated') AS status, count(*) AS n_rows,
    (sum(count(*)) OVER (PARTITION BY op))::BIGINT AS op_rows
FROM (SELECT DISTINCT entry_id, op FROM module_ops WHERE in_forward) LEFT JOIN verdicts USING (entry_id)
GROUP BY op, verdicts.status ORDER BY op_rows DESC, op, n_rows DESC, 2;
