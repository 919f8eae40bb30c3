# shellcheck shell=bash
# pull IMAGE pulls an image that the host lacks, through the mirrors and the proxy that containerd is given.
pull() {
  local options=(--hosts-dir /etc/containerd/certs.d) setting
  if grep -qxF -- "$1" <<<"$(ctr -n k8s.io images check --quiet 2>/dev/null)"; then return; fi
  if [[ $(ctr images pull --help) == *--local* ]]; then options+=(--local); fi
  while IFS= read -r -d '' setting; do
    if [[ ${setting^^} =~ ^(HTTPS?|NO)_PROXY= ]]; then local -x "${setting?}"; fi
  done <"/proc/$(systemctl show --value -p MainPID containerd.service)/environ"
  ctr -n k8s.io images pull "${options[@]}" "$1" >/dev/null && echo "Pulled $1"
}
