mode: none  # set by tracking=mlflow or tracking=none
uri: null  # server or database; null is MLFLOW_TRACKING_URI, else results/mlflow.db
