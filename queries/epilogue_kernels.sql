-- Kernels that only add a bias or apply an activation
-- Pointwise kernels that follow a convolution or matrix product, read at most its result and one more tensor, and
-- compute nothing but an addition and activations.
SELECT entry_id, kernel_name, list(op ORDER BY op) AS ops
FROM kernel_ops LEFT JOIN ops USING (op)
SEMI JOIN (SELECT entry_id, name AS kernel_name FROM kernels WHERE category = 'pointwise' AND n_loads <= 2)
    USING (entry_id, kernel_name)
SEMI JOIN (
    SELECT s.entry_id, s.name AS kernel_name
    FROM steps s JOIN library_calls c ON c.entry_id = s.entry_id AND list_contains(s.depends_on, c.step)
    WHERE c.kind = 'extern'
) USING (entry_id, kernel_name)
GROUP BY entry_id, kernel_name
HAVING bool_and(NOT computed_here OR op IN ('add', 'view') OR category IS NOT DISTINCT FROM 'activation')
ORDER BY entry_id, kernel_name;
