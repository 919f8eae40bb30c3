# shellcheck shell=bash
# Usage: CONFIG RUNNING_CONFIG
# Restarts containerd only if it runs with another configuration. Containers keep running meanwhile.
if [ -f "$2" ] && [ "$(sha256sum <"$1")" = "$(sha256sum <"$2")" ]; then
  unit start containerd.service
else
  unit restart containerd.service
fi

# containerd starts even if Kubernetes's plugin does not.
plugins=$(ctr plugins list)
if ! grep -qE '^io\.containerd\.grpc\.v1 +cri .* ok *$' <<<"$plugins"; then
  die "containerd runs without its CRI plugin:
$(journalctl -q -o cat -n 200 -u containerd.service | grep 'failed to load plugin' | tail -n 3)"
fi
