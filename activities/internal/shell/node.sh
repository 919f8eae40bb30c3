# shellcheck shell=bash
kube=/etc/kubernetes

# installed PATH reports whether an upload has written a file.
# shellcheck disable=SC2154
installed() { grep -sqxF -- "$1" "$state/installed"; }

# A power cut can leave a new file empty.
whole() { for file; do [ -s "$file" ] || return; done; }

joined() { whole $kube/kubelet.conf $kube/pki/ca.crt /var/lib/kubelet/{config.yaml,kubeadm-flags.env}; }

control_plane() { whole $kube/admin.conf $kube/manifests/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}.yaml; }

# remains prints paths that only a member of some Kubernetes cluster has.
remains() {
  local path pods=(/var/lib/kubelet/pods/*)
  for path in "$kube"/{kubelet.conf,admin.conf,pki/ca.crt,ssl,manifests/*.yaml} "${pods[0]}" \
    /var/lib/{etcd/member,rancher/k3s,rancher/rke2,k0s} /var/snap/microk8s; do
    [ ! -e "$path" ] || echo "$path"
  done
}

# only_under SHA256 refuses a host that somebody has joined to another cluster, perhaps while a step was parked.
only_under() {
  [ ! -s $kube/pki/ca.crt ] || [ "$(sha256sum <$kube/pki/ca.crt)" = "$1  -" ] || die "it has the CA of another cluster" 91
}

# only_for FILE ENDPOINT reports whether a kubeconfig leads to that API and no other, so that it is ours to replace.
only_for() { [ "$(sed -n 's/^ *server: //p' "$1" 2>/dev/null)" = "https://$2" ]; }

running_tasks() { ctr -n k8s.io tasks list | sed -n 's/^\([^ ]*\) .*RUNNING *$/\1/p'; }

# stop_node stops the kubelet and kills its containers, and no others.
stop_node() {
  systemctl stop kubelet.service 2>/dev/null || ! systemctl -q is-active kubelet.service
  # Containers outlive containerd, and only it can find them.
  if ! systemctl -q is-active containerd.service; then
    grep -sqzx k8s.io /proc/[0-9]*/cmdline || return 0
    systemctl start containerd.service || die "containers are running, and containerd does not start: see journalctl -u containerd"
  fi
  local tasks task
  for _ in {1..300}; do
    tasks=$(running_tasks)
    [ -n "$tasks" ] || return 0
    for task in $tasks; do ctr -n k8s.io tasks kill --signal KILL "$task" 2>/dev/null || true; done
    sleep 0.1
  done
  die "these containers do not stop: $tasks"
}
