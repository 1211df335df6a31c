-- Verdicts
-- Rows by their verdict. The share is of all rows.
SELECT coalesce(status, 'not validated') AS status, count(*) AS n_rows,
    round(100 * count(*) / sum(count(*)) OVER (), 1) AS percent, count(*) FILTER (repaired) AS repaired
FROM entries LEFT JOIN verdicts USING (entry_id)
GROUP BY verdicts.status ORDER BY n_rows DESC, 1;
