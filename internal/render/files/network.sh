#!/bin/bash
# Written by Slipway. Edits are overwritten.
# Routes to the other nodes' pods, lets pods' traffic through, and masquerades what leaves the cluster.
# It changes only what is missing, so it is safe to run at any time.
set -euo pipefail
settings=$0.settings
protocol=83 # marks Slipway's routes

# rule COMMAND TABLE HOOK RULE... keeps a rule in Slipway's own chain, at the end of a built-in one.
rule() {
  local table=("$1" -w -t "$2") hook=$3 chain=SLIPWAY-$3
  shift 3
  "${table[@]}" -S "$chain" &>/dev/null || "${table[@]}" -N "$chain"
  "${table[@]}" -C "$chain" "$@" 2>/dev/null || "${table[@]}" -A "$chain" "$@"
  "${table[@]}" -C "$hook" -j "$chain" 2>/dev/null || "${table[@]}" -A "$hook" -j "$chain"
}

while read -r _ family own cluster; do
  iptables=iptables
  [ "$family" = 4 ] || iptables=ip6tables
  rule $iptables nat POSTROUTING -s "$own" ! -d "$cluster" -j MASQUERADE
  # Docker, for one, sets the policy to DROP.
  rule $iptables filter FORWARD -s "$cluster" -j ACCEPT
  rule $iptables filter FORWARD -d "$cluster" -j ACCEPT

  want=$(sed -n "s/^route $family \(.*\) /\1 via /p" "$settings" | sort)
  have=$(ip "-$family" route show proto $protocol | cut -d' ' -f1-3 | sort)
  {
    comm -13 <(echo "$want") <(echo "$have") | sed -n "s/..*/route delete & proto $protocol/p"
    comm -23 <(echo "$want") <(echo "$have") | sed -n "s/..*/route replace & proto $protocol/p"
  } | ip "-$family" -force -batch -
done < <(grep ^pods "$settings")
