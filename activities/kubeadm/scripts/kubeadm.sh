# shellcheck shell=bash disable=SC2154
# Usage: CA_SHA256, then init DIGEST <CONFIG | join <CONFIG | promote <CONFIG | ask QUESTION... | prune DIR KEEP...
only_under "$1"
shift

# The digest only says which settings the files were made from.
initialized() { joined && control_plane && grep -sqxF "$1" "$state/init-digest"; }

ask() { if "$@"; then echo yes; fi; }

prune() {
  local file
  for file in "$1"/*; do
    printf '%s\n' "${@:2}" | grep -xF -- "$file" >/dev/null || rm -f -- "$file"
  done
}

# start_over removes what an interrupted kubeadm derived, since it would refuse those files or trust torn ones.
# The CAs and etcd's data always stay.
start_over() {
  systemctl stop slipway-portcheck.service 2>/dev/null || true
  stop_node
  rm -f "$kube"/{admin,super-admin,kubelet,bootstrap-kubelet,controller-manager,scheduler}.conf \
    "$kube"/manifests/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}.yaml \
    "$kube"/pki/{apiserver,apiserver-etcd-client,apiserver-kubelet-client,front-proxy-client,etcd/{server,peer,healthcheck-client}}.{crt,key} \
    /var/lib/kubelet/pki/kubelet*
  # Without its key, the CA's certificate is kubeadm's own copy.
  [ -e "$kube/pki/ca.key" ] || rm -f "$kube/pki/ca.crt"
}

# The planner has refused hosts with etcd data from any other cluster.
init() {
  rm -f "$state/init-digest"
  start_over
  kubeadm init --config /dev/stdin --skip-token-print --ignore-preflight-errors DirAvailable--var-lib-etcd
  echo "$1" >"$state/init-digest"
}

# A host that may be a member of etcd is never stopped. kubeadm finds its member, and goes on from there.
join() {
  if [ -s "$kube/pki/ca.key" ] && [ -d /var/lib/etcd/member ]; then
    kubeadm join --config /dev/stdin --skip-phases preflight
  else
    start_over
    kubeadm join --config /dev/stdin
  fi
}

# promote finishes a control plane whose kubelet has joined.
promote() {
  kubeadm join --config /dev/stdin --skip-phases preflight,kubelet-start
}

"$@"
