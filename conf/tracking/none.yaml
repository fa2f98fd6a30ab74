mode: none  # set by tracking=mlflow or tracking=none
uri: null  # server or database; null is MLFLOW_TRACKING_URI, else results/mlflow.db
experiment: null  # MLflow's experiment for new runs; null is MLFLOW_EXPERIMENT_NAME, else knapscape
