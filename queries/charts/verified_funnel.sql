-- From all rows to verified and distinct ones
-- The rows left after each step of `export --verified --distinct near`. It needs `validate` and `analyze`.
WITH tested AS (
    SELECT coalesce(group_id, code_hash) AS group_id, broken IS NULL AS readable,
        readable AND status IS NOT NULL AS validated, validated AND (status = 'pass' OR repaired) AS verified
    FROM entries
    LEFT JOIN (SELECT DISTINCT entry_id, true AS broken FROM problems WHERE kind NOT IN ('value', 'shape')) USING (entry_id)
    LEFT JOIN verdicts USING (entry_id, code_hash)
    LEFT JOIN (FROM duplicates WHERE level = 'near') USING (entry_id)
)
SELECT unnest(['indexed', 'readable', 'validated', 'verified', 'distinct']) AS step,
    unnest([
        count(*), count(*) FILTER (readable), count(*) FILTER (validated), count(*) FILTER (verified),
        count(DISTINCT group_id) FILTER (verified)
    ]) AS remaining
FROM tested HAVING count(*) > 0;
