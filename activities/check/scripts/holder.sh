# shellcheck shell=bash
# holder PORT PROTOCOL <SOCKETS reads the output of ss -Hlnptu, and prints who has the port. It fails if nobody does.
holder() {
  local protocol address users pattern='"([^"]*)",pid=([0-9]+)'
  while read -r protocol _ _ _ address _ users; do
    [[ $protocol == "$2" && $address == *:"$1" ]] || continue
    if [[ $users =~ $pattern ]]; then echo "${BASH_REMATCH[1]}"; else echo "the kernel"; fi
    return
  done
  return 1
}
