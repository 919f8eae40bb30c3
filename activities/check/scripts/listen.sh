# shellcheck shell=bash
# Usage: start NONCE GREETING SECONDS <LISTENERS | stop NONCE
# All of a round's listeners are one transient unit, which systemd ends in time if nobody else does.
unit=slipway-portcheck.service
dir=/run/slipway-portcheck
table='inet slipway_portcheck'

# start reads lines of "PORT PROTOCOL SPARE TOKEN...", and prints for each "PORT PROTOCOL OURS HOLDER".
start() {
  local port protocol spare tokens token name ours rules='' bound=() report='' sockets
  if [ -d $dir ]; then systemctl stop $unit 2>/dev/null || true; fi
  umask 077
  rm -rf $dir
  mkdir $dir
  echo "$1" >$dir/nonce
  echo "$2" >$dir/greeting
  # Nobody can fill /run by sending to a listener.
  echo "cd $dir; ulimit -f 16384" >$dir/main

  sockets=$(ss -Hlnptu)
  while read -r port protocol spare tokens; do
    name=$(holder "$port" "$protocol" <<<"$sockets" || true) ours=true
    if [ -z "$name" ] && $spare; then
      bound+=("$port $protocol")
      case $protocol in
      tcp) echo "systemd-socket-activate -l $port --accept --inetd cat greeting 2>>errors &" ;;
      udp) echo "systemd-socket-activate -l $port --datagram --inetd bash -c 'exec cat >>received.$port' 2>>errors &" ;;
      esac >>$dir/main
    elif [ "$protocol" = udp ] && command -v nft >/dev/null; then
      # The port's holder never sees a probe: it is counted, once every firewall has let it pass, and dropped.
      for token in $tokens; do
        rules+="udp dport $port @th,64,128 0x$(printf %s "$token" | od -An -tx1 | tr -d ' \n') counter drop comment \"$token\";"
      done
    else
      ours=false
    fi
    report+="$port $protocol $ours $name"$'\n'
  done
  echo 'sleep infinity' >>$dir/main
  printf '%s\n' "[ ! -e $dir/counting ] || nft delete table $table" "rm -rf $dir" >$dir/clean

  systemd-run --quiet --collect --unit=$unit --description="Slipway port check" -p RuntimeMaxSec="$3" \
    -p "ExecStopPost=$BASH $dir/clean" "$BASH" $dir/main
  if [ -n "$rules" ]; then
    : >$dir/counting
    nft -f - <<<"table $table { chain probes { type filter hook input priority 2147483000; $rules }; }"
  fi
  await "${bound[@]}"
  printf %s "$report"
}

# await returns once every "PORT PROTOCOL" is bound.
await() {
  local wanted sockets
  for _ in {1..200}; do
    sockets=$(ss -Hlntu)
    for wanted; do
      # shellcheck disable=SC2086
      holder $wanted <<<"$sockets" >/dev/null || { sleep 0.05 && continue 2; }
    done
    return
  done
  die "the listeners do not start: $(tail -n 5 $dir/errors)"
}

# stop prints "lasted" if this round's listeners were still there, and then the tokens that arrived.
stop() {
  grep -sqxF "$1" $dir/nonce || return 0
  if systemctl -q is-active $unit; then echo lasted; fi
  grep -sahoE "$1[0-9a-f]{8}" $dir/received.* | sort -u || true
  # shellcheck disable=SC2086
  [ ! -e $dir/counting ] || nft list table $table | sed -n 's/.* counter packets [1-9].* comment "\(.*\)"/\1/p' || true
  systemctl stop $unit 2>/dev/null || rm -rf $dir
}

"$@"
