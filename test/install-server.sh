#!/bin/bash
# Usage: install-server.sh PACKAGE UNIT...
# Installs a Debian package for its programs alone: its units start neither now nor at boot.
# Where it cannot, it does nothing, and the tests that need the programs say that they were skipped.
set -euo pipefail
package=$1
shift
if ((EUID != 0)) || ! command -v apt-get >/dev/null; then exit 0; fi

# Debian's packages ask this program before they start a service.
policy=/usr/sbin/policy-rc.d
if [[ -e $policy || -L $policy ]]; then
  mv "$policy" "$policy.slipway"
  trap 'mv "$policy.slipway" "$policy"' EXIT
else
  trap 'rm "$policy"' EXIT
fi
printf '#!/bin/sh\nexit 101\n' >"$policy"
chmod 755 "$policy"

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$package"
if command -v systemctl >/dev/null; then systemctl --quiet disable "$@"; fi
