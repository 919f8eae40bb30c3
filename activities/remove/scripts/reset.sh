# shellcheck shell=bash disable=SC2154
# Usage: API_ENDPOINT CA_SHA256 ROLE NODE_IP
# Takes Kubernetes off this host. Every part can be repeated. Images, packages and local volumes stay.

# mounts_under DIR prints the mount points below a directory, the deepest first, each ended by a NUL.
mounts_under() {
  local escaped target
  findmnt -rn -o TARGET | sort -r | while read -r escaped; do
    printf -v target %b "$escaped"
    if [[ $target == "$1"/* ]]; then printf '%s\0' "$target"; fi
  done
}

# wipe DIR empties a directory of its own files. What is mounted below it is detached, never entered.
wipe() {
  local dir target
  [ -d "$1" ] || return 0
  dir=$(readlink -f "$1")
  # A bind mount shares its submounts with its source, which must keep them.
  while IFS= read -r -d '' target; do mount --make-rprivate -- "$target" || true; done < <(mounts_under "$dir")
  while IFS= read -r -d '' target; do
    umount -c -- "$target" || umount -c -l -- "$target" || true
  done < <(mounts_under "$dir")
  target=$(mounts_under "$dir" | tr '\0' ' ')
  [ -z "$target" ] || die "cannot unmount $target"
  find "$dir" -xdev -mindepth 1 -delete
}

# drop_chains IPTABLES TABLE removes the chains of kube-proxy, the kubelet and Slipway, and the jumps to them.
drop_chains() {
  local rules ours='\(KUBE\|SLIPWAY\)-[^ ]*'
  rules=$("$1-save" -t "$2" 2>/dev/null) && grep -q "^:$ours" <<<"$rules" || return 0
  {
    echo "*$2"
    sed -n "/^-A $ours /d; / -[jg] $ours *\$/s/^-A/-D/p" <<<"$rules"
    sed -n "s/^:\($ours\) .*/-F \1/p" <<<"$rules"
    sed -n "s/^:\($ours\) .*/-X \1/p" <<<"$rules"
    echo COMMIT
  } | "$1-restore" -w --noflush
}

restore_files() {
  local path original
  [ -f "$state/installed" ] || return 0
  while IFS= read -r path; do
    original=$state/originals$path
    if [ -e "$original" ] || [ -L "$original" ]; then
      mkdir -p -- "${path%/*}"
      cp -aT -- "$original" "$path.slipway"
      mv -fT -- "$path.slipway" "$path"
    else
      rm -f -- "$path"
    fi
  done <"$state/installed"
}

only_under "$2"
node_ip=$(sed -n 's/.*--node-ip=\([^ ,"]*\).*/\1/p' /var/lib/kubelet/kubeadm-flags.env 2>/dev/null || true)
[ -z "$4" ] || [ "${node_ip:-$4}" = "$4" ] || die "the machine at its address is another node, at $node_ip" 91

echo "Stopping the kubelet and its containers"
for name in kubelet.service slipway-network.{timer,service} slipway-{boot,balancer}.service; do
  systemctl -q disable --now "$name" 2>/dev/null || true
done
stop_node

echo "Removing the node's files"
for copy in ~/.kube/{config,slipway.conf}; do
  if only_for "$copy" "$1"; then rm "$copy"; fi
done
wipe /var/lib/kubelet
wipe /var/log/pods
[ ! -d /var/log/containers ] || find /var/log/containers/ -maxdepth 1 -type l -delete
if [ "$3" = control-plane ] && [ -d /var/lib/etcd/member ]; then
  wipe /var/lib/etcd/member
  rmdir /var/lib/etcd/member
fi
# People keep audit policies and encryption keys beside these.
wipe "$kube/manifests"
wipe "$kube/pki"
rm -f "$kube"/{admin,super-admin,kubelet,bootstrap-kubelet,controller-manager,scheduler}.conf

# With its directories already empty, all that is left for kubeadm is to remove the pods through the CRI.
if [ -x /usr/local/bin/kubeadm ] && systemctl -q is-active containerd.service; then
  kubeadm reset phase cleanup-node --cri-socket unix:///run/containerd/containerd.sock
fi

echo "Removing the pod network"
for family in 4 6; do ip -$family route flush proto 83 2>/dev/null || true; done
for device in slipway0 kube-ipvs0; do ip link delete $device 2>/dev/null || true; done
for table in filter nat mangle; do
  drop_chains iptables $table
  drop_chains ip6tables $table
done
for family in ip ip6; do nft delete table $family kube-proxy 2>/dev/null || true; done
wipe /run/slipway-cni

echo "Putting back what Slipway replaced"
if [ -x /etc/slipway-node/boot ] && [ -f /etc/slipway-node/boot.settings ]; then /etc/slipway-node/boot undo; fi
if installed /etc/systemd/system/containerd.service; then systemctl -q disable --now containerd.service 2>/dev/null || true; fi
restore_files
wipe /etc/slipway-node
rmdir "$kube"/{manifests,pki,} /etc/slipway-node /etc/systemd/system/{kubelet,containerd}.service.d 2>/dev/null || true
rm -f /run/slipway-containerd.toml
systemctl daemon-reload
# The host's own containerd goes back to its own configuration.
if installed /etc/containerd/config.toml && systemctl -q is-active containerd.service; then restart containerd.service; fi
