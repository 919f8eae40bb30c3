#!/bin/bash
# Times "slipway check ports" against plain ssh on 100 hosts in the lab, by turns, and prints the medians.
set -euo pipefail
cd "$(dirname "$0")/../.."
planes=3 total=100 runs=3

if [[ ${1:-} != inside ]]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  bin/lab up --control-planes $planes --workers $((total - planes)) --spec "$work/cluster.yaml"
  trap 'SLIPWAY_HOME=$work bin/slipway engine stop; bin/lab down; rm -rf "$work"' EXIT
  bin/lab run -- "$BASH" test/bench/ports.sh inside "$work"
  exit
fi
export SLIPWAY_HOME=$2
key=$(bin/lab dir)/id_ed25519

address() { echo "198.18.0.$((10 + $1))"; }

on() { ssh -qn -F none -i "$key" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "root@$(address "$1")" "${@:2}"; }

everywhere() {
  local pids=() n pid
  for n in $(seq $total); do
    "$1" "$n" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
}

listen() {
  local ports=(10250)
  (($1 > planes)) || ports+=(2379 2380 6443)
  on "$1" systemd-run -q --unit=baseline "${ports[@]/#/--socket-property=ListenStream=}" /bin/sleep 600
}

probe() {
  local targets=() n
  for n in $(seq $total); do
    ((n > planes)) || targets+=("$(address "$n")/6443")
    (($1 > planes)) || targets+=("$(address "$n")/10250")
    (($1 > planes || n > planes)) || targets+=("$(address "$n")/"{2379,2380})
  done
  on "$1" "printf '%s\n' ${targets[*]} | xargs -P50 -I@ timeout 5 bash -c '</dev/tcp/@'"
}

unlisten() { on "$1" systemctl -q stop baseline.socket baseline.service; }

baseline() { for stage in listen probe unlisten; do everywhere $stage; done; }
slipway() { bin/slipway check ports -f "$SLIPWAY_HOME/cluster.yaml" >"$SLIPWAY_HOME/report" 2>&1 || { cat "$SLIPWAY_HOME/report" >&2 && false; }; }

# settle waits until the hosts have ended the last run's sessions, so that each run logs in from cold.
settle() { bin/lab exec "n$1" -- sh -c 'loginctl terminate-user root 2>/dev/null; systemctl stop user@0.service'; }

for run in $(seq $runs); do
  for side in baseline slipway; do
    start=$EPOCHREALTIME
    $side
    elapsed=$(((${EPOCHREALTIME//[.,]/} - ${start//[.,]/}) / 1000))
    echo "run $run: $side took $elapsed ms"
    echo $elapsed >>"$SLIPWAY_HOME/$side.times"
    bin/slipway engine stop
    everywhere settle
  done
done
median() { sort -n "$SLIPWAY_HOME/$1.times" | sed -n "$((runs / 2 + 1))p"; }
ours=$(median slipway) theirs=$(median baseline)
tail -n 1 "$SLIPWAY_HOME/report"
printf 'port check of %d hosts: %d ms against %d ms, a ratio of %d.%02d\n' $total "$ours" "$theirs" $((ours / theirs)) $((ours * 100 / theirs % 100))
