# shellcheck shell=bash disable=SC2034
# holder PORT PROTOCOL <SOCKETS reads the output of ss -Hlnptu, prints who has the port, and sets $found.
holder() {
  local protocol address users pattern='"([^"]*)",pid=([0-9]+)'
  found=false
  while read -r protocol _ _ _ address _ users; do
    [[ $protocol == "$2" && $address == *:"$1" ]] || continue
    found=true
    if [[ $users =~ $pattern ]]; then echo "${BASH_REMATCH[1]}"; else echo "the kernel"; fi
    return
  done
}
