-- Sources side by side
-- For each op, kind of kernel and function that kernels call, how many of each source's rows have it. The share is of
-- the source's rows with PyTorch code for an `op`, and of its rows with kernels otherwise.
-- param ops = all: `all` that a file uses, or those that a module's `forward` reaches, as a share of the rows that have one
-- param kind = any: only `op`, `kernel`, `tl` or `libdevice`
WITH features AS (
    SELECT DISTINCT * FROM (
        SELECT entry_id, 'op' AS kind, op AS feature FROM module_ops
        WHERE in_forward OR if($ops IN ('all', 'forward'), $ops = 'all', error('ops is all or forward'))
        UNION ALL SELECT entry_id, 'kernel', category FROM kernels
        UNION ALL SELECT entry_id, 'kernel', 'autotuned' FROM kernels WHERE autotuned
        UNION ALL SELECT entry_id, 'kernel', 'with heuristics' FROM kernels WHERE len(heuristics) > 0
        UNION ALL SELECT entry_id, kind, name FROM kernel_calls WHERE kind != 'helper'
    ) WHERE $kind = 'any' OR kind = $kind
), sizes AS (
    SELECT source,
        count(python_chars) FILTER ($ops = 'all' OR entry_point IS NOT NULL
            OR entry_id IN (SELECT entry_id FROM module_ops WHERE in_forward)) AS modules,
        count(*) FILTER (entry_id IN (SELECT entry_id FROM kernels)) AS programs
    FROM entries GROUP BY source
), counts AS (
    SELECT kind, feature, source, count(*) AS n_rows FROM features JOIN entries USING (entry_id) GROUP BY ALL
)
SELECT kind, feature, source, coalesce(n_rows, 0) AS n_rows,
    round(100 * coalesce(n_rows, 0) / if(kind = 'op', modules, programs), 1) AS percent
FROM (SELECT kind, feature, sum(n_rows) AS in_all FROM counts GROUP BY ALL)
JOIN sizes ON if(kind = 'op', modules, programs) > 0
LEFT JOIN counts USING (kind, feature, source)
ORDER BY kind, in_all DESC, feature, source;
