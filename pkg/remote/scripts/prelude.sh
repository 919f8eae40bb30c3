# shellcheck shell=bash
# Every script starts from the same place, whatever the login's profile and sudo's policy have set.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C HOME=~root
umask 022
cd /

die() {
  echo "$1" >&2
  exit "${2:-1}"
}
