-- Entries left after a step
-- The rows behind one figure of `verified_funnel`.
-- param step = verified: `indexed`, `readable`, `validated`, `verified` or `distinct`
WITH tested AS (
    SELECT entry_id, entry_point, source, position, coalesce(group_id, code_hash) AS module, broken IS NULL AS readable,
        readable AND status IS NOT NULL AS validated, validated AND (status = 'pass' OR repaired) AS verified
    FROM entries
    LEFT JOIN (SELECT DISTINCT entry_id, true AS broken FROM problems WHERE kind NOT IN ('value', 'shape')) USING (entry_id)
    LEFT JOIN verdicts USING (entry_id, code_hash)
    LEFT JOIN (FROM duplicates WHERE level = 'near') USING (entry_id)
)
SELECT entry_id, entry_point FROM tested
QUALIFY CASE $step WHEN 'indexed' THEN true WHEN 'readable' THEN readable WHEN 'validated' THEN validated
    WHEN 'verified' THEN verified
    WHEN 'distinct' THEN verified AND row_number() OVER (PARTITION BY module, verified ORDER BY source, position) = 1
    ELSE error('step is indexed, readable, validated, verified or distinct') END
ORDER BY source, position;
