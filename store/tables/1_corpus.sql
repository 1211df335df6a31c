-- Facts about the index file itself.
CREATE TABLE meta (
    key VARCHAR, -- `format_version`; `index_id`, drawn when the file is created; `torch_version`, of the op catalog; `analyzed`, a digest of what `analyze` last saw; `benchmark_files`, the files that it read.
    value VARCHAR, -- The value, as text.
);

-- One row per indexed file or dataset.
CREATE TABLE sources (
    source VARCHAR, -- Its readable name, by default the file's or the dataset's.
    location VARCHAR, -- The absolute path or the address that it was read from.
    revision VARCHAR, -- The commit of a Hub dataset or a git repository, or a package's version.
    sha256 VARCHAR, -- Of the file. For several files, of their hexadecimal digests joined in order. For code, of paths and contents.
    license VARCHAR, -- The licence that the source declares for itself, apart from its rows' licences.
    license_link VARCHAR, -- Where the source says that licence is.
    n_read BIGINT, -- Rows or files read: `n_indexed` + `n_problems` + `n_passed_over`.
    n_indexed BIGINT, -- Rows that were read whole.
    n_problems BIGINT, -- Rows that are named in `problems`.
    n_passed_over BIGINT, -- Rows or files with no PyTorch or Triton of their own. They have no entry.
    indexer VARCHAR, -- A digest of the code that read it, and any `--column`. When that changes, `index` reads the source again.
    indexed_at TIMESTAMP, -- When, in UTC.
    parser VARCHAR, -- A digest of the code that extracted its facts. When that changes, `upgrade` extracts them again.
    facts_version INTEGER, -- The format version that its facts were extracted for. Later facts are NULL until `upgrade`.
    license_text VARCHAR, -- The text of its own licence files. An export ships it.
    ref VARCHAR, -- The branch, tag or commit that was asked for, if any; the commit, if release 0.1.0 indexed it. With `location`, it tells sources apart.
    license_is_chosen BOOLEAN, -- `license` comes from `--license`, so a card does not replace it.
);

-- One row per corpus row. A count that could not be read is NULL.
CREATE TABLE entries (
    entry_id VARCHAR, -- `SOURCE:KEY`. The key is a `uuid`, a file's path, or a hash of the code; a repeat adds `~2`.
    source VARCHAR, -- Its source in `sources`.
    position BIGINT, -- Its place in the source, from 0.
    uuid BIGINT, -- The row's own number. In KernelBook it is not the position.
    row_key VARCHAR, -- The row's `uuid` where that is not an integer.
    entry_point VARCHAR, -- The module's class. If the row names none: `Model`, else the last module in the code.
    module_name VARCHAR, -- As the row gives it. For a file, its dotted name.
    synthetic BOOLEAN, -- As the row gives it.
    path VARCHAR, -- For a file, its path in its repository, folder or archive.
    blob_hash VARCHAR, -- For a file, the hash that git gives its contents.
    package VARCHAR, -- For a file, the Python package that it was published in.
    package_version VARCHAR, -- That package's version.
    repo_name VARCHAR, -- The repository that the module came from.
    repo_link VARCHAR, -- A link to that repository.
    sha VARCHAR, -- The commit.
    licenses VARCHAR[], -- The licences of the whole repository, as given. Empty if there are none.
    stars BIGINT, -- The repository's stars.
    n_kernels BIGINT, -- Triton kernels, without their device functions.
    n_launches BIGINT, -- Kernel launches that are written in it, also of other files' kernels.
    n_library_calls BIGINT, -- Calls that leave Triton. 0 means pure Triton. NULL for code that is not Inductor's.
    n_buffers BIGINT, -- Buffers that `call()` allocates.
    allocated_bytes BIGINT, -- Their total size. Results that library calls allocate are not included.
    n_cpp_kernels BIGINT, -- C++ kernels in Inductor's output.
    n_graphs BIGINT, -- Inductor's graphs, such as a forward and a backward one.
    binding_at_risk BOOLEAN, -- Two slots of `call()` have one shape, so the `New` wrapper may have swapped them.
    wrapper_outputs BIGINT[], -- Which results of `call()` the wrapper returns.
    python_chars BIGINT, -- The length of `python_code`.
    triton_chars BIGINT, -- The length of `triton_code`, or of `original_triton_code` where that stands alone.
    code_hash VARCHAR, -- Of the entry point, the PyTorch code and the Triton code, as published.
    row_hash VARCHAR, -- Of the row, without a file's provenance; after a `+`, of the files that it shares kernels with. Indexing again reads only the rows where it changed.
    extra JSON, -- Every other column of the row: `extra ->> 'level'`.
);

-- One row per entry: its code, exactly as the source has it. Of a model's answer, the final code.
CREATE TABLE texts (
    entry_id VARCHAR, -- The entry.
    python_code VARCHAR USING COMPRESSION zstd, -- The PyTorch module.
    triton_code VARCHAR USING COMPRESSION zstd, -- The Triton program.
    original_triton_code VARCHAR USING COMPRESSION zstd, -- Inductor's raw output.
    published_python_code VARCHAR USING COMPRESSION zstd, -- The whole text that `python_code` was taken out of. NULL if that is all of it.
    published_triton_code VARCHAR USING COMPRESSION zstd, -- The whole answer, with its reasoning and prose, that `triton_code` was taken out of. NULL if that is all of it.
);

-- One row per Python file that has no entry, in a folder, repository or archive. Imports are resolved through them.
CREATE TABLE project_files (
    source VARCHAR, -- Its source in `sources`.
    path VARCHAR, -- Its path there.
    code VARCHAR USING COMPRESSION zstd, -- Its text, if kernels or launches may depend on it, as on an `__init__.py` that re-exports a kernel.
);

-- One row per thing that could not be read.
CREATE TABLE problems (
    source VARCHAR, -- The source.
    position BIGINT, -- The row's place in it.
    entry_id VARCHAR, -- The entry, which keeps all that could be read. NULL if the row was not even a record.
    field VARCHAR, -- The column at fault.
    kind VARCHAR, -- `syntax`, `incomplete`, `limit`, `no_kernels`, `shape`, `value`, `record` or `crash`.
    reason VARCHAR, -- What is wrong, in a line.
    raw VARCHAR, -- The text of a row that was not a record.
);

-- One row per entry and licence.
CREATE VIEW entry_licenses AS SELECT
    entry_id, -- The entry.
    unnest(list_distinct(licenses)) AS license, -- One licence of its repository, as given.
FROM entries;

-- One row per repository and commit.
CREATE VIEW commits AS SELECT
    repo_name, -- The repository.
    sha, -- The commit.
    min(repo_link) AS repo_link, -- A link to it.
    count(*) AS n_entries, -- Entries that came from it.
FROM entries WHERE repo_name IS NOT NULL GROUP BY ALL;

-- One row per repository.
CREATE VIEW repositories AS SELECT
    repo_name, -- The repository.
    max(stars) AS stars, -- The most stars that any of its rows gives.
    list_sort(list_distinct(flatten(list(licenses)))) AS licenses, -- Every licence that its rows give.
    count(*) AS n_entries, -- Entries that came from it.
FROM entries WHERE repo_name IS NOT NULL GROUP BY ALL;

-- One row per op in the catalog, which is generated from torch's registry.
CREATE TABLE ops (
    op VARCHAR, -- Its one plain name. Outside ATen and prims it keeps its namespace: `quantized::add`.
    namespace VARCHAR, -- Where torch registers it. `torch` for an op that exists only in Python.
    category VARCHAR, -- Its family, such as `activation`, `matmul`, `normalization` or `view`.
    schemas VARCHAR[], -- The signature of each overload, in-place forms included.
    overloads VARCHAR[], -- Their names.
    tags VARCHAR[], -- torch's tags, such as `core` and `pointwise`, and our `random` and `view`.
    alias_of VARCHAR, -- The op that it is another name for: `clamp` for `clip`.
    lowers_to VARCHAR[], -- The names that the compiler may use for it: `convolution` for `conv2d`.
);

-- One row per op and name that the compiler may use for it, its own included.
CREATE VIEW op_links AS SELECT
    op, -- As in `module_ops`.
    unnest(list_append(lowers_to, op)) AS aten_op, -- As in `kernel_ops` and `library_calls`.
FROM ops;
