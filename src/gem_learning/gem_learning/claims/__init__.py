"""The paper's claims, each as an experiment that `gem reproduce` runs."""
