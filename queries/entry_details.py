"""The queries for one entry as the dashboard shows it: what `show` prints, with launches and the data flow."""

from .entry import SECTIONS

MOST_COPIES = 200
RAW_OUTPUT = "SELECT original_triton_code FROM texts WHERE entry_id = $id"  # the largest text, read only on request
CODE = "SELECT python_code, triton_code FROM texts WHERE entry_id = $id"
MEASURES = """
    SELECT replace(measure, '_', ' ') AS measure, any_value(amount) FILTER (entry_id = $parent) AS parent,
        any_value(amount) FILTER (entry_id = $child) AS child
    FROM code_measures WHERE entry_id IN ($parent, $child) AND amount IS NOT NULL GROUP BY 1 ORDER BY 1"""
DETAILS = SECTIONS | {
    "sequence": "SELECT step, kind, name, reads, writes, depends_on FROM steps WHERE entry_id = $id ORDER BY step",
    "kernels": """
        SELECT k.* EXCLUDE (entry_id), computes, only_names, calls, tags
        FROM (FROM kernels WHERE entry_id = $id) k
        LEFT JOIN (
            SELECT kernel_name AS name, list(op ORDER BY op) FILTER (computed_here) AS computes,
                list(op ORDER BY op) FILTER (NOT computed_here) AS only_names
            FROM kernel_ops WHERE entry_id = $id GROUP BY kernel_name) USING (name)
        LEFT JOIN (
            SELECT kernel_name AS name, list(c.name ORDER BY c.name) AS calls
            FROM kernel_calls c WHERE entry_id = $id GROUP BY kernel_name) USING (name)
        LEFT JOIN (
            SELECT kernel_name AS name, list(pattern ORDER BY pattern) AS tags
            FROM patterns WHERE entry_id = $id GROUP BY kernel_name) USING (name)
        ORDER BY line""",
    "launches": """
        SELECT step, line, caller, kernel_name, grid, bytes_read, bytes_written, operations,
            round(intensity, 2) AS intensity,
            concat_ws(', ', 'xnumel ' || xnumel, 'ynumel ' || ynumel, 'rnumel ' || rnumel, 'XBLOCK ' || xblock,
                'YBLOCK ' || yblock, 'RBLOCK ' || rblock, 'warps ' || num_warps, 'stages ' || num_stages) AS sizes
        FROM launches LEFT JOIN (SELECT step, line FROM steps WHERE entry_id = $id) USING (step)
        WHERE entry_id = $id ORDER BY step""",
    "launched_from": """
        SELECT l.entry_id, kernel_name, caller AS launched_by, line, grid
        FROM entries own JOIN launches l ON kernel_path = own.path
        JOIN entries other ON other.entry_id = l.entry_id AND other.source = own.source
        LEFT JOIN steps s ON s.entry_id = l.entry_id AND s.step = l.step
        WHERE own.entry_id = $id ORDER BY other.position, l.step""",
    "kernel_files": """
        SELECT kernel_name, min(other.entry_id) AS entry_id FROM launches JOIN entries own USING (entry_id)
        JOIN entries other ON other.path = kernel_path AND other.source = own.source
        WHERE own.entry_id = $id GROUP BY kernel_name""",
    "accesses": """
        SELECT kernel_name, line, kind, argument, layout, if(masked, coalesce(mask, 'boundary check'), 'none') AS mask,
            other, concat_ws(', ', if(in_loop, 'in a loop', NULL), if(indirect, 'address from data', NULL)) AS remarks
        FROM kernel_accesses WHERE entry_id = $id ORDER BY line, kind, argument""",
    "breaks": """
        WITH own AS (SELECT step, name FROM steps WHERE entry_id = $id)
        SELECT buffer, producer, consumer, n_bytes, reason, p.name || ' → ' || c.name AS "between"
        FROM fusion_breaks JOIN own p ON p.step = producer JOIN own c ON c.step = consumer
        WHERE entry_id = $id ORDER BY producer, consumer, buffer""",
    "findings": "SELECT line, rule, severity, message FROM findings WHERE entry_id = $id ORDER BY line, rule, message",
    "launch_sites": """
        SELECT caller AS launched_by, kernel_name, line, grid FROM launches LEFT JOIN steps USING (entry_id, step)
        WHERE entry_id = $id ORDER BY line, step""",
    "family": f"""
        FROM ({SECTIONS["lineage"]})
        UNION ALL FROM (
            SELECT if(entry_id = $id, 'ancestor', 'descendant'), if(entry_id = $id, ancestor_id, entry_id), NULL
            FROM ancestors WHERE $id IN (entry_id, ancestor_id)
                AND (entry_id, ancestor_id) NOT IN (SELECT (entry_id, parent_id) FROM lineage) ORDER BY 1, 2)""",
    "runs": """
        SELECT run_id, backend, torch, triton, status, cause FROM results JOIN runs USING (run_id)
        WHERE code_hash = (SELECT code_hash FROM entries WHERE entry_id = $id) ORDER BY ordered_at DESC, run_id""",
    "groups": "SELECT level FROM duplicates WHERE entry_id = $id",
    "arguments": "SELECT kernel_name, name, role, dtype FROM kernel_args WHERE entry_id = $id ORDER BY 1, ordinal",
    "patterns": "SELECT DISTINCT pattern FROM patterns WHERE entry_id = $id ORDER BY pattern",
    "copies": f"""
        SELECT entry_id, entry_point AS module, level AS closest_level, repo_name AS repository
        FROM (
            SELECT entry_id, arg_min(level, list_position(['exact', 'renamed', 'near'], level)) AS level
            FROM duplicates SEMI JOIN (FROM duplicates WHERE entry_id = $id) USING (level, group_id)
            WHERE entry_id != $id GROUP BY entry_id) JOIN entries USING (entry_id)
        ORDER BY list_position(['exact', 'renamed', 'near'], level), source, position LIMIT {MOST_COPIES}""",
    "kernel_copies": f"""
        SELECT other.entry_id, other.kernel_name, own.kernel_name AS copy_of,
            arg_min(level, list_position(['exact', 'renamed', 'near'], level)) AS closest_level
        FROM (FROM kernel_copies WHERE entry_id = $id AND NOT is_generated) own
        JOIN kernel_copies other USING (level, group_id) WHERE other.entry_id != $id GROUP BY ALL
        ORDER BY list_position(['exact', 'renamed', 'near'], closest_level), 3, 1, 2 LIMIT {MOST_COPIES}""",
    "contamination": "SELECT * EXCLUDE (entry_id) FROM contamination WHERE entry_id = $id ORDER BY similarity DESC",
}
