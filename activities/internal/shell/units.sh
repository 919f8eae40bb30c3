# shellcheck shell=bash
# unit start|restart NAME enables a unit and starts it. If that fails, the unit's own words say why.
unit() {
  systemctl daemon-reload
  systemctl -q enable "$2"
  systemctl reset-failed "$2" 2>/dev/null || true
  systemctl "$1" "$2" 2>/dev/null || die "$2 does not start:
$(journalctl -q -o cat -n 8 -u "$2")"
}
