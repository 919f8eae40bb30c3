# shellcheck shell=bash disable=SC2329
# Usage: connect IP PORT | exchange IP PORT <MESSAGE
connect() { exec 3<>"/dev/tcp/$1/$2"; }

# exchange sends a message and prints the reply, which starts with its length in two bytes.
exchange() {
  connect "$@" && cat >&3 || return
  local high low
  read -r high low < <(dd bs=1 count=2 status=none <&3 | od -An -tu1)
  head -c $((high * 256 + low)) <&3
}

export -f connect exchange
status=0
timeout 2 bash -c '"$@"' bash "$@" || status=$?
[ $status != 124 ] || die "there was no answer in 2 seconds"
exit $status
