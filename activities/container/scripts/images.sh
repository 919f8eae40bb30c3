# shellcheck shell=bash
# Usage: PAUSE_IMAGE IS_CONTROL_PLANE <KUBEADM_CONFIG
# Pulls the images that this node's role needs and that it lacks. The job's input is a file, so it can be read twice.
images=$(kubeadm config images list --config /dev/stdin | grep -v '/pause:')
$2 || images=$(grep -E '/(kube-proxy|coredns):' <<<"$images")

options=(--hosts-dir /etc/containerd/certs.d)
if [[ $(ctr images pull --help) == *--local* ]]; then options+=(--local); fi
present=$(ctr -n k8s.io images check --quiet 2>/dev/null)

pulls=()
for image in $1 $images; do
  if grep -qxF -- "$image" <<<"$present"; then continue; fi
  { ctr -n k8s.io images pull "${options[@]}" "$image" >/dev/null && echo "Pulled $image"; } &
  pulls+=($!)
done
failed=false
for pull in "${pulls[@]}"; do wait "$pull" || failed=true; done

# ctr knows the mirrors, but only containerd itself has the host's proxy and credentials.
if $failed; then kubeadm config images pull --config /dev/stdin --cri-socket unix:///run/containerd/containerd.sock; fi
