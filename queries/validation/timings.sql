-- Triton against eager
-- Each row's timing from its best run with `--time`, in microseconds. `bandwidth_share` is the part of the GPU's
-- measured bandwidth that the row reaches. Above 1, the row reads only a part of its inputs, and its speed-up says
-- little. Where `launch_bound` is true, the speed-up compares launch overhead, not kernels.
-- A `timing_method` of 1 marks the wall-clock times of earlier releases, which come last.
SELECT entry_id, entry_point, round(eager_us, 1) AS eager_us, round(triton_us, 1) AS triton_us,
    round(speedup, 2) AS speedup, launch_bound, gpu, run_id, round(triton_spread, 3) AS spread,
    round(compile_us, 1) AS compile_us, round(compile_speedup, 2) AS compile_speedup,
    round(bandwidth_share, 2) AS bandwidth_share, timing_method
FROM entries JOIN entry_timings USING (entry_id)
ORDER BY timing_method DESC, launch_bound, speedup DESC, entry_id;
