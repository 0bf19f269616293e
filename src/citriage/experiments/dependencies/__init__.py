"""The steps of `experiments.versions`, which asks whether a dependency explains a failure."""
