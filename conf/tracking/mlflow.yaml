mode: mlflow
uri: null
