#!/bin/bash
# Written by Slipway. Edits are overwritten.
# Usage: boot [check | undo]
# Readies this host for Kubernetes. "check" changes nothing, and fails if there is something to do.
set -euo pipefail
endpoint='' keep_swap=false
# shellcheck source=/dev/null
. "$0.settings"
sysctls=/etc/sysctl.d/zz-slipway.conf
mark='# added by Slipway'

settings() { sed -n 's/^\([a-z][^ ]*\) = /\1 /p' $sysctls; }
swapping() { ! $keep_swap && grep -q ^/ /proc/swaps; }
named() { grep -qxF "$endpoint $mark" /etc/hosts; }

# write_hosts replaces Slipway's line in /etc/hosts with its arguments. Pods on the host's network copy that file.
write_hosts() {
  local hosts
  hosts=$(readlink -f /etc/hosts)
  cp -p "$hosts" "$hosts.slipway"
  sed "/$mark\$/d; \$a\\" "$hosts" >"$hosts.slipway"
  [ $# = 0 ] || echo "$* $mark" >>"$hosts.slipway"
  sync "$hosts.slipway"
  # A file that is mounted cannot be replaced, only rewritten.
  mv -f "$hosts.slipway" "$hosts" 2>/dev/null || { cat "$hosts.slipway" >"$hosts" && rm "$hosts.slipway"; }
}

case ${1:-} in
check)
  while read -r key value; do [ "$(<"/proc/sys/${key//.//}")" = "$value" ]; done < <(settings)
  named && ! swapping
  ;;
undo)
  write_hosts
  ;;
*)
  # Either feature may be built into the kernel.
  grep -qw overlay /proc/filesystems || modprobe overlay
  [ -d /proc/sys/net/bridge ] || modprobe br_netfilter
  # A host that forwards IPv6 ignores router advertisements, and loses its default route, unless told otherwise.
  if grep -q ipv6 $sysctls; then
    for device in $(ip -6 route show default proto ra | sed -n 's/.* dev \([^ ]*\).*/\1/p'); do
      accept=/proc/sys/net/ipv6/conf/$device/accept_ra
      [ "$(<"$accept")" != 1 ] || echo 2 >"$accept"
    done
  fi
  while read -r key value; do echo "$value" >"/proc/sys/${key//.//}"; done < <(settings)
  if swapping; then swapoff -a; fi
  named || write_hosts "$endpoint"
  ;;
esac
