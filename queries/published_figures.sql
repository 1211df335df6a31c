-- Each source beside the figures reported for KernelBook
-- The reported counts are other people's, for the 18,162 rows of `dataset_permissive.parquet`.
WITH reported (place, figure, reported) AS (VALUES
    (1, 'rows', 18162), (2, 'distinct python_code', 13923), (3, 'imports _paritybench_helpers', 570),
    (4, 'uses extern_kernels', 10747), (5, 'extern mm', 5083), (6, 'extern convolution', 4489),
    (7, 'extern addmm', 4095), (8, 'extern bmm', 2095), (9, 'uses extern_kernels or an ATen fallback', 10977)
), counted AS (
    SELECT entry_id, 'rows' AS figure FROM entries
    UNION SELECT min(entry_id), 'distinct python_code' FROM entries JOIN texts USING (entry_id)
        WHERE python_code IS NOT NULL GROUP BY source, md5(python_code)
    UNION SELECT entry_id, 'imports ' || module FROM module_imports WHERE module = '_paritybench_helpers'
    UNION SELECT entry_id, 'uses extern_kernels' FROM library_calls WHERE kind = 'extern'
    UNION SELECT entry_id, 'extern ' || op FROM library_calls WHERE kind = 'extern'
    UNION SELECT entry_id, 'uses extern_kernels or an ATen fallback' FROM library_calls
)
SELECT source, figure, count(entry_id) AS n_rows, reported,
    round(100 * n_rows / any_value(n_read), 1) AS percent, round(100 * reported / 18162, 1) AS reported_percent
FROM sources CROSS JOIN reported LEFT JOIN (FROM counted JOIN entries USING (entry_id)) USING (source, figure)
GROUP BY source, place, figure, reported ORDER BY source, place;
