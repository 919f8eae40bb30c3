# shellcheck shell=bash disable=SC2154
# Usage: API_ENDPOINT
# Copies admin.conf for root and prints where to. A kubeconfig that leads to other clusters is left alone.
copy=~/.kube/config
if [ -s "$copy" ] && ! only_for "$copy" "$1"; then copy=~/.kube/slipway.conf; fi
[ -d ~/.kube ] || mkdir -m 700 ~/.kube
install -m 600 "$kube/admin.conf" "$copy.new"
sync "$copy.new"
mv -f "$copy.new" "$copy"
printf %s "$copy"
