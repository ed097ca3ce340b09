#!/bin/sh
# Start one service of compose.yaml, or run any other command.
set -eu
: "${LISTEN:=127.0.0.1}"
export DO_NOT_TRACK=1 MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=
export PREFECT_SERVER_ANALYTICS_ENABLED=false DVC_NO_ANALYTICS=1

case "$1" in
s3)
    # Only the S3 port checks keys, so the others stay on loopback.
    exec weed server -dir="${S3_FOLDER:-/data}" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
        -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0 \
        -s3 -s3.ip.bind="$LISTEN" -s3.port.iceberg=0 ${S3_OPTIONS:-}
    ;;
mlflow-server)
    python -c 'import s3fs; s3fs.S3FileSystem().makedirs("wavelens", exist_ok=True)'
    python -m wavelens.tracking.upgrade
    export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
    exec mlflow server --host "$LISTEN" --port "${PORT:-5000}" --workers 1 \
        --allowed-hosts 'mlflow:*,localhost:*,127.0.0.1:*' \
        --artifacts-destination s3://wavelens/mlflow
    ;;
prefect-server)
    exec prefect server start --host "$LISTEN" --port "${PORT:-4200}"
    ;;
worker)
    wavelens init .
    [ -n "$(dvc remote list)" ] || dvc remote add --default storage s3://wavelens/dvc
    exec wavelens schedule
    ;;
watch)
    until [ -f .wavelens-version ]; do sleep 1; done  # the worker makes the project
    exec wavelens watch --host "$LISTEN" --port "${PORT:-8600}"
    ;;
*)
    exec "$@"
    ;;
esac
