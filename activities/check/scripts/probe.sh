# shellcheck shell=bash
# Usage: <PROBES
# Reads lines of "INDEX ADDRESS PORT tcp GREETING" or "INDEX ADDRESS PORT udp TOKEN:BYTES...". Prints for
# each "INDEX ROUTE_MTU ok", or the error in place of "ok". A probe that may have been lost is tried three times.

tcp() {
  local answer status
  for _ in 1 2 3; do
    status=0
    # shellcheck disable=SC2016
    answer=$(timeout 2 bash -c 'exec 3<>"/dev/tcp/$1/$2" && if [ "$3" != - ]; then echo -n connected:; read -r -n 300 line <&3; echo "$line"; fi' \
      bash "$@" 2>&1) || status=$?
    case $status:$answer in
    0: | "0:connected:$3") echo ok && return ;;
    124:) answer='timed out' ;;
    *:connected:*) answer=impostor ;;
    *) break ;;
    esac
  done
  echo "$answer"
}

# udp only sends. Whether anything arrived is for the receiver to say, but an ICMP error tells why not.
udp() {
  local datagram
  exec 3<>"/dev/udp/$1/$2"
  for _ in 1 2 3; do
    printf %s "${3%:*}" >&3
    read -r -t 0.1 -u 3 _
    for datagram in "${@:4}"; do
      # Only dd makes sure of a single write.
      printf -v datagram "%-${datagram#*:}s" "${datagram%:*}"
      dd bs=${#datagram} count=1 iflag=fullblock status=none <<<"$datagram" >&3 2>/dev/null
    done
  done
  read -r -t 0.1 -u 3 _
  echo ok
}

probe() {
  local index=$1 address=$2 port=$3 protocol=$4 answer mtu=0 pattern=' mtu (lock )?([0-9]+)'
  shift 4
  answer=$("$protocol" "$address" "$port" "$@" 2>&1)
  if (($# > 1)) && [[ $(ip -o route get "$address" 2>/dev/null) =~ $pattern ]]; then mtu=${BASH_REMATCH[2]}; fi
  answer=${answer%%$'\n'*}
  echo "$index $mtu ${answer##*: }"
}

set +e
running=0
while read -r -a line; do
  probe "${line[@]}" </dev/null &
  if ((++running >= 48)); then
    wait -n
    running=$((running - 1))
  fi
done
wait
