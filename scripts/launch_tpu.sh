#!/usr/bin/env bash
# Train on every worker of a Cloud TPU slice. This script has not been run on one.
# usage: scripts/launch_tpu.sh TPU_NAME ZONE --data DIR -o RUN [more options of ecpn train]
# Each worker needs ecpn-jax[tpu] installed, and DIR and RUN at the same paths on a shared file system.
set -euo pipefail
name=$1 zone=$2
shift 2
gcloud compute tpus tpu-vm ssh "$name" --zone "$zone" --worker all \
  --command "python3 -m ecpn_jax train --distributed $(printf '%q ' "$@")"
