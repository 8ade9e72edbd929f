"""The programs of a worker's two containers: `meter`, and `harness` around the estimator."""
