"""From an experiment to its verdict.

`running.run_experiment` is the way in, and `merging.merge_shards` joins what it made in shards. `drawing` draws the
trials that `compare` asks for, on a `bench` of replayers and evaluators, against `baselines`. `promotion` writes the
`baseline_file`.
"""
