# shellcheck shell=bash
# Usage: CONFIG RUNNING_CONFIG
# Restarts containerd only if it runs with another configuration. Containers keep running meanwhile.

# containerd starts even if Kubernetes's plugin does not.
serves_cri() {
  grep -qE '^io\.containerd\.grpc\.v1 +cri .* ok *$' <<<"$(ctr plugins list)" && return
  echo "containerd runs without its CRI plugin:" >&2
  journalctl -q -o cat -n 200 -u containerd.service | grep 'failed to load plugin' | tail -n 3 >&2
  return 1
}

if [ -f "$2" ] && [ "$(sha256sum <"$1")" = "$(sha256sum <"$2")" ] && unit start containerd.service && serves_cri 2>/dev/null; then
  exit
fi

working=''
if [ -f "$2" ] && systemctl -q is-active containerd.service && serves_cri 2>/dev/null; then working=$(<"$2"); fi
if unit restart containerd.service && serves_cri; then exit; fi

if [ -n "$working" ]; then
  (umask 077 && printf '%s\n' "$working" >"$1.slipway")
  mv -f "$1.slipway" "$1"
  unit restart containerd.service
  echo "Its previous configuration is back." >&2
fi
exit 90
