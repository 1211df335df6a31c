-- Op sets that fuse
-- The whole set of ops that a kernel computes, where there are two or more. An op that it names, but that a library
-- call computes, is left out.
SELECT ops, sum(n)::BIGINT AS kernels, count(*) AS n_rows, min(entry_id) AS example
FROM (
    SELECT entry_id, ops, count(*) AS n FROM (
        SELECT entry_id, list_sort(list(op)) AS ops FROM kernel_ops WHERE computed_here
        GROUP BY entry_id, kernel_name HAVING count(*) > 1
    ) GROUP BY ALL
)
GROUP BY ops ORDER BY kernels DESC, ops;
