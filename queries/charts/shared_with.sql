-- A repository's rows, with their copies elsewhere
-- Each of its rows that `shared_rows` lists, with the rows of other repositories that hold a near or closer copy.
-- Needs `analyze`.
-- param repo: the repository, as OWNER/NAME
WITH members AS (
    SELECT entry_id, 'module' AS matched, group_id FROM duplicates WHERE level = 'near'
    UNION ALL SELECT entry_id, 'kernel', group_id FROM kernel_copies
    WHERE level = 'near' AND is_distinctive AND NOT is_generated
), placed AS (
    FROM members JOIN (SELECT entry_id, repo_name FROM entries) USING (entry_id)
)
SELECT own.entry_id, max(matched) AS matched, count(DISTINCT other.entry_id) AS n_copies,
    list_sort(list(DISTINCT other.repo_name)) AS repositories, list_sort(list(DISTINCT other.entry_id)) AS copies
FROM placed own JOIN placed other USING (matched, group_id)
WHERE own.repo_name = $repo AND lower(other.repo_name) != lower($repo)
GROUP BY ALL ORDER BY n_copies DESC, own.entry_id;
