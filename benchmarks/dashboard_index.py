"""Makes an index for `dashboard.py` to time: `python benchmarks/dashboard_index.py INDEX COPY`.

INDEX is an analysed index of one source. COPY gets made-up rows for all that takes a GPU or a network: repositories,
licences, two timed runs and origins. It also gets made-up findings, and a tenth of its entries become a second source.
"""

import argparse
import shutil
from pathlib import Path

from kernelindex.analysis.licenses import licenses
from kernelindex.store import meta, writing
from kernelindex.store.freshness import lintable_entries, sources_digest

# `draw` gives the same number from 0 to 99 for the same arguments.
_SOURCES = """
CREATE TEMP MACRO draw(key, salt) AS (hash(key, salt) % 100)::INTEGER;
INSERT INTO sources BY NAME SELECT * REPLACE ('second' AS source, 'second' AS location) FROM sources;
UPDATE entries SET repo_name = 'owner' || hash(entry_id) % 4000 || '/nets', stars = draw(entry_id, 'stars'),
    source = if(position >= (SELECT 0.9 * count(*) FROM entries), 'second', source);
UPDATE entries SET sha = if(source = 'second', NULL, sha1(repo_name)),
    licenses = [['MIT', 'MIT', 'MIT', 'MIT', 'Apache-2.0', 'Apache-2.0', 'BSD-3-Clause', 'GPL-3.0'][
        1 + draw(repo_name, 'licence') % 8]]"""
# Both runs judge every program, and 1% of the verdicts differ.
_RUNS = """
INSERT INTO runs BY NAME SELECT 'run-' || n AS run_id, DATE '2026-01-01' + n AS started_at, started_at AS ordered_at,
    started_at AS finished_at, true AS finished, 'gpu' AS backend, '3.12' AS python, '2.11.0' AS torch,
    '3.' || 5 + n AS triton, 'A GPU' AS gpu, 0 AS seed, '{"backend": "gpu", "time": true}' AS settings, '' AS validator,
    run_id AS run_key, [] AS patches, 2 AS judge_version
FROM (VALUES (1), (2)) numbers(n);
INSERT INTO results BY NAME SELECT run_id, code_hash, started_at AS judged_at, 1 AS seconds, ['grid'] AS rewrites,
    CASE WHEN draw(code_hash, 'status') < 83 + (run_id = 'run-2')::INTEGER THEN 'pass'
        WHEN draw(code_hash, 'status') < 99 THEN 'wrapper_fault' ELSE 'mismatch' END AS status,
    status = 'wrapper_fault' AS repaired, if(repaired, triton_code, NULL) AS repaired_code,
    if(status = 'pass', '', ['binding', 'outputs', 'values'][1 + draw(code_hash, 'cause') % 3]) AS cause,
    if(status = 'pass', '', 'the output differs by ' || draw(code_hash, 'detail')) AS detail, detail AS feedback,
    if(status = 'pass', 2 * 1.07 ** draw(code_hash, 'time'), NULL) AS triton_us,
    triton_us * (0.7 + draw(code_hash, 'speed-up') / 50) AS eager_us, triton_us < 10 AS launch_bound,
    if(status = 'pass', 2, NULL) AS timing_method, if(status = 'pass', 0.01, NULL) AS triton_spread,
    3e12 AS peak_bandwidth, (1 + draw(code_hash, 'share')) / 101 AS bandwidth_share,
    (bandwidth_share * triton_us * 3e6)::BIGINT AS min_bytes
FROM runs, (SELECT DISTINCT ON (code_hash) code_hash, triton_code FROM entries JOIN texts USING (entry_id))
ORDER BY run_id;
INSERT INTO trials BY NAME SELECT run_id, code_hash, 'published' AS phase, trial, trial AS seed, 'own' AS inputs,
    status = 'pass' AS matched, true AS informative
FROM results, range(4) trials(trial) ORDER BY run_id, code_hash;
INSERT INTO check_results BY NAME SELECT run_id, code_hash, 'check ' || ordinal AS name, 'passed' AS outcome, ordinal
FROM results, range(3) checks(ordinal) ORDER BY run_id, code_hash"""
# Each entry has the error that KernelBook's rows have, and a fifth of the kernels have a warning.
_FINDINGS = """
INSERT INTO linted SELECT entry_id, '3.8', ['unavailable-name', 'wrong-other'], stamp FROM ({lintable});
INSERT INTO findings
SELECT entry_id, NULL, 'unavailable-name', 'error', 5, '`grid` is gone: it was removed in 2.7', 'import grid'
FROM linted UNION ALL
SELECT entry_id, name, 'wrong-other', 'warning', line, 'Masked lanes of ' || name || ' hold 0', 'def ' || name
FROM kernels WHERE draw(entry_id, name) < 20 ORDER BY 1"""
# The second source names no commits, so its origins are inferred.
_ORIGINS = """
INSERT INTO origin_lookups BY NAME SELECT DISTINCT ON (repo_name, sha, code_hash) repo_name, sha, code_hash,
    if(draw(code_hash, 'origin') < 90, 'found', 'repository_gone') AS status, entry_point || '.py' AS path, 10 AS line,
    30 AS end_line, 1 AS likeness, 'https://example.org/' || repo_name || '/' || sha1(code_hash) AS permalink,
    'LICENSE' AS license_path, licenses AS license_spdx, ['Copyright (c) ' || repo_name] AS copyrights,
    if(sha IS NULL, sha1(repo_name), NULL) AS inferred_sha,
    if(sha IS NULL, [{
        kind: 'module', name: entry_point, inferred_sha: sha1(repo_name), path: 'model.py', likeness: 1,
        upstream: if(draw(code_hash, 'upstream') < 50, 'changed', 'unchanged'),
        changes: [{sha: sha1(code_hash), subject: 'A change', change: 'changed'}]
    }], NULL) AS traced
FROM entries"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("copy", type=Path)
    options = parser.parse_args()
    shutil.copy(options.index, options.copy)
    with writing(options.copy) as con:
        for script in (_SOURCES, _RUNS, _FINDINGS.format(lintable=lintable_entries()), _ORIGINS):
            con.execute(script)
        con.register("ids", licenses(con)["license_ids"])
        con.execute("DELETE FROM license_ids; INSERT INTO license_ids BY NAME FROM ids")
        meta.put(con, "analyzed", sources_digest(con))


if __name__ == "__main__":
    main()
