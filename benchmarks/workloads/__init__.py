"""Each workload simulates its inputs in the current folder, and yields the jobs on them."""
