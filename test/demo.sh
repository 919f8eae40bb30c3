#!/bin/bash
# Creates a cluster of one control plane and two worker nodes in the lab, and says how to use it.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $(uname -s) != Linux ]] || ((EUID != 0)); then
  echo "The demo's lab needs root on Linux. Try: sudo env PATH=\"\$PATH\" make demo" >&2
  exit 1
fi

export SLIPWAY_HOME=$PWD/bin/demo
# An earlier demo is replaced. Any other lab is left alone, and "lab up" then says so.
if [[ -d $SLIPWAY_HOME ]]; then
  bin/slipway engine stop
  if cmp -s "$SLIPWAY_HOME/lab-key" "$(bin/lab dir)/id_ed25519"; then bin/lab down; fi
  rm -rf "$SLIPWAY_HOME"
fi
install -d -m 700 "$SLIPWAY_HOME"
bin/lab up --control-planes 1 --workers 2 --spec "$SLIPWAY_HOME/cluster.yaml" --link
cp "$(bin/lab dir)/id_ed25519" "$SLIPWAY_HOME/lab-key"

bin/slipway apply -f "$SLIPWAY_HOME/cluster.yaml" --yes >/dev/null
(umask 077 && bin/slipway kubeconfig lab >"$SLIPWAY_HOME/kubeconfig")
bin/lab exec n1 -- kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes

cat <<TEXT

Kubeconfig:  $SLIPWAY_HOME/kubeconfig
Web UI:      $(bin/slipway ui)

Look around, as root:
  export SLIPWAY_HOME=$(printf %q "$SLIPWAY_HOME") KUBECONFIG=$(printf %q "$SLIPWAY_HOME/kubeconfig")
  bin/slipway status lab
  kubectl get pods -A

End the demo:
  bin/slipway engine stop && bin/lab down
TEXT
