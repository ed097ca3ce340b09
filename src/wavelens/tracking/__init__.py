"""MLflow's runs and registry, and Optuna's studies."""
