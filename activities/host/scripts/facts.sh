# shellcheck shell=bash disable=SC2154
# Usage: SSH_ADDRESS [brief]
# Prints a line for each fact, and changes nothing. The brief form is all that the port check needs.
has() { command -v "$1" >/dev/null; }

# say KEY FILE prints a file's first line.
say() {
  local value=''
  read -r value 2>/dev/null <"$2" || true
  echo "$1 $value"
}

say hostname /proc/sys/kernel/hostname
say machine /etc/machine-id
[ ! -d /run/systemd/system ] || echo systemd

if has ip; then
  ip -o address show scope global | while read -r _ device _ prefix flags; do
    case "$device $flags" in "lo "* | "slipway0 "* | *temporary* | *dadfailed*) continue ;; esac
    mtu=1500
    read -r mtu 2>/dev/null <"/sys/class/net/$device/mtu" || true
    say "address $device $mtu $prefix" "/sys/class/net/$device/address"
  done
  { ip -4 -o route && ip -6 -o route 2>/dev/null || true; } | while read -r to rest; do
    device=${rest#*dev }
    case "$to $rest " in
    "default "*"dev "*) echo "default ${device%% *}" ;;
    *" proto 83 "* | *" dev slipway0 "*) ;;
    *) echo "route $to" ;;
    esac
  done
fi
echo "resolved $1"
if [[ $1 == *[a-z]* && $1 != *:* ]]; then
  { timeout 5 getent ahosts "$1" || true; } | sed -n 's/^\([^ ]*\) *STREAM.*/resolved \1/p'
fi
[ ! -f "$state/owner" ] || say owner "$state/owner"
if joined; then echo joined; fi
[ "${2:-}" != brief ] || exit 0

echo "arch $(uname -m)"
remains | sed 's/^/remains /'
if control_plane; then echo control-plane; fi
[ ! -d /var/lib/etcd/member ] || echo etcd-data
[ ! -s "$kube/pki/ca.crt" ] || echo "ca $(sha256sum <"$kube/pki/ca.crt")"
[ ! -f "$state/init-digest" ] || echo "init-digest $(<"$state/init-digest")"
for copy in ~/.kube/{config,slipway.conf}; do
  if [ -s "$copy" ] && [ -s "$kube/admin.conf" ] && grep -qxF "$(grep client-certificate-data "$kube/admin.conf")" "$copy"; then
    echo root-kubeconfig
  fi
done

# version NAME COMMAND... reports a program that runs.
version() { if output=$("${@:2}" 2>/dev/null); then echo "program $1 ${output%%$'\n'*}"; fi; }
version kubeadm /usr/local/bin/kubeadm version -o short
version kubelet /usr/local/bin/kubelet --version
version kubectl /usr/local/bin/kubectl version --client
version containerd containerd --version
for name in ip iptables ctr containerd-shim-runc-v2 runc; do
  if has $name; then echo "program $name"; fi
done
for name in loopback bridge host-local portmap bandwidth tuning; do
  [ ! -x /opt/cni/bin/$name ] || echo "program $name"
done

for name in slipway-{boot,balancer}.service slipway-network.timer containerd.service kubelet.service; do
  if systemctl -q is-active "$name" 2>/dev/null && systemctl -q is-enabled "$name"; then echo "unit $name"; fi
done
if /etc/slipway-node/boot check &>/dev/null; then echo tuned; fi

if has containerd && ! installed "$(command -v containerd)"; then
  config=/etc/containerd/config.toml
  if installed $config; then config=$state/originals$config; fi
  echo "own-containerd $([ ! -f "$config" ] || base64 -w0 "$config")"
fi
