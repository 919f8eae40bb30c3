# shellcheck shell=bash disable=SC2154
# Usage: IMAGE CONFIG LOADED_CONFIG PORT
# Runs HAProxy with the configuration. Unless the image has changed, open connections stay for a while.
image=$1 config=$2 loaded=$3 port=$4
root=$state/balancer
name=slipway-balancer.service

discard() { rm -rf --one-file-system "$1"; }

# accepts ROOT lets the HAProxy in a directory read the configuration.
accepts() {
  cp "$config" "$1/candidate.cfg"
  chroot "$1" /usr/local/sbin/haproxy -c -f /candidate.cfg || die "the HAProxy in $image does not run, or refuses its configuration" 90
}

unpack() {
  local view=/run/slipway-balancer-image
  pull "$image"
  mkdir -p $view
  ctr -n k8s.io images unmount --rm $view &>/dev/null || true
  ctr -n k8s.io images mount "$image" $view >/dev/null
  discard "$root.new"
  cp -aT $view "$root.new"
  ctr -n k8s.io images unmount --rm $view >/dev/null
  rmdir $view
  chmod 755 "$root.new"
  accepts "$root.new"
  sync -f "$root.new"
  echo "$image" >"$root.new/image"
}

# soon COMMAND... waits for a command to succeed.
soon() {
  for _ in {1..100}; do
    if "$@"; then return; fi
    sleep 0.1
  done
  return 1
}

listens() { { : <>"/dev/tcp/127.0.0.1/$port"; } 2>/dev/null; }
workers() { grep -sl "^PPid:.$(systemctl show --value -p MainPID $name)\$" /proc/[0-9]*/status || true; }
has_new_worker() { [ -n "$(comm -13 <(echo "$1") <(workers))" ]; }

# The old worker keeps the port if a reload fails, so only a new one shows that it has worked.
reload() {
  local before
  before=$(workers)
  systemctl -q is-active $name && systemctl kill --kill-who=main --signal=USR2 $name && soon has_new_worker "$before"
}

if grep -sqxF -- "$image" "$root/image"; then
  accepts "$root"
  if reload; then unit start $name; else unit restart $name; fi
else
  unpack
  systemctl stop $name 2>/dev/null || true
  if [ -d "$root" ]; then discard "$root.old" && mv "$root" "$root.old"; fi
  mv "$root.new" "$root"
  unit start $name || true
fi

if ! soon listens; then
  journalctl -q -o cat -n 8 -u $name
  [ -d "$root.old" ] || die "the balancer does not listen"
  systemctl stop $name
  discard "$root"
  mv "$root.old" "$root"
  unit start $name
  die "the HAProxy in $image does not listen, so the previous one is back" 90
fi
discard "$root.old"
cp -p "$config" "$loaded"
