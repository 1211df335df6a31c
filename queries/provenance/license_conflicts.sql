-- Duplicates with conflicting licences
-- Groups of modules, or of distinctive hand-written kernels, whose rows give different licences once these are normalised. Groups with the same rows are listed once. Those that span categories come first. Needs `analyze`.
-- param level = renamed: `exact`, `renamed` or `near`
WITH members AS (
    SELECT matched, group_id, kernel_name, entry_id, repo_name, category,
        coalesce(nullif(array_to_string(list_sort(spdx), ', '), ''), '(unknown)') AS terms
    FROM (
        SELECT entry_id, 'module' AS matched, level, group_id, NULL AS kernel_name FROM duplicates
        UNION ALL SELECT entry_id, 'kernel', level, group_id, kernel_name FROM kernel_copies
        WHERE is_distinctive AND NOT is_generated
    ) JOIN entries USING (entry_id) JOIN entry_license_categories USING (entry_id)
    WHERE level = if($level IN ('exact', 'renamed', 'near'), $level, error('level is exact, renamed or near'))
), mixed AS (
    SELECT matched, group_id FROM members GROUP BY ALL HAVING min(terms) != max(terms) OR min(category) != max(category)
), conflicts AS (
    SELECT group_id, list_unique(list(entry_id))::BIGINT AS n_rows, list_sort(list_distinct(list(terms))) AS licenses,
        list_sort(list_distinct(list(category))) AS categories, list_sort(list_distinct(list(repo_name))) AS repositories,
        list_sort(list_distinct(list(entry_id))) AS entry_ids, matched, list(kernel_name) AS names
    FROM members SEMI JOIN mixed USING (matched, group_id) GROUP BY matched, group_id
)
SELECT * EXCLUDE (names), list_sort(list_distinct(flatten(list(names) OVER (PARTITION BY entry_ids)))) AS kernel_names
FROM conflicts QUALIFY row_number() OVER (PARTITION BY entry_ids ORDER BY matched DESC, group_id) = 1
ORDER BY len(categories) DESC, n_rows DESC, group_id;
