# shellcheck shell=bash
# Usage: PAUSE_IMAGE IS_CONTROL_PLANE <KUBEADM_CONFIG
# Pulls the images that this node's role needs and that it lacks. The job's input is a file, so it can be read twice.
images=$(kubeadm config images list --config /dev/stdin | grep -v '/pause:')
$2 || images=$(grep -E '/(kube-proxy|coredns):' <<<"$images")

pulls=()
for image in $1 $images; do
  pull "$image" &
  pulls+=($!)
done
failed=false
for pid in "${pulls[@]}"; do wait "$pid" || failed=true; done

# Only containerd itself has the credentials in the host's own configuration.
if $failed; then kubeadm config images pull --config /dev/stdin --cri-socket unix:///run/containerd/containerd.sock; fi
