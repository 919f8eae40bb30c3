# shellcheck shell=bash
start() { systemctl start "$1"; }

# A plain restart of containerd would also restart Docker, and its containers, where Docker's unit requires it.
restart() { systemctl restart --job-mode=ignore-requirements "$1"; }

# unit start|restart NAME enables a unit and starts it. If that fails, the unit's own words say why.
unit() {
  systemctl daemon-reload && systemctl -q enable "$2" || return
  systemctl reset-failed "$2" 2>/dev/null || true
  "$1" "$2" 2>/dev/null && return
  echo "$2 does not start:" >&2
  journalctl -q -o cat -n 8 -u "$2" >&2
  return 1
}
