# shellcheck shell=bash
# Installs iptables, which the kubelet and the CNI plugins call.
if command -v iptables >/dev/null; then
  exit
elif command -v apt-get >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  apt-get -q update
  apt-get -qy -o DPkg::Lock::Timeout=300 install --no-install-recommends iptables
elif command -v dnf >/dev/null; then
  dnf -y install iptables
elif command -v zypper >/dev/null; then
  ZYPP_LOCK_TIMEOUT=300 zypper --non-interactive install iptables
else
  die "there is no apt, dnf or zypper: install iptables on this host"
fi
