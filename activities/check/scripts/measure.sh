# shellcheck shell=bash
# Usage: PORTS REGISTRY...
# Prints a line for each measurement, and changes nothing. PORTS is a list such as "6443/tcp 8472/udp".
# A REGISTRY is a list of HOST/PORT, of which one must answer.
(
  PRETTY_NAME='' ID='' ID_LIKE=''
  set +u
  # shellcheck source=/dev/null
  for file in /usr/lib/os-release /etc/os-release; do [ ! -f $file ] || . $file; done
  echo "os $PRETTY_NAME"
  echo "family $ID $ID_LIKE"
)
for dir in /etc /usr/local /opt /var/lib; do
  [ ! -e $dir ] || [ -w $dir ] || echo "read-only $dir"
done
echo "kernel $(</proc/sys/kernel/osrelease)"
if [ -f /sys/fs/cgroup/cgroup.controllers ]; then
  echo "cgroup 2 $(</sys/fs/cgroup/cgroup.controllers)"
else
  echo "cgroup 1 $(sed -n 's/^\([a-z_]*\)\t.*\t1$/\1/p' /proc/cgroups | tr '\n' ' ')"
fi

echo "cpu $(nproc)"
echo "memory $(($(sed -n 's/^MemTotal: *\([0-9]*\) kB/\1/p' /proc/meminfo) * 1024))"
# Images take the most room, and may have a disk of their own.
dir=/var/lib/containerd
[ -d $dir ] || dir=/var/lib
echo "disk $(($(stat -f -c '%a * %S' $dir)))"

if command -v ss >/dev/null; then
  # The port check's own listeners go away by themselves.
  sockets=$(ss -Hlnptu)
  [ ! -d /run/slipway-portcheck ] || sockets=$(grep -vE '"(systemd-socket-|cat)"' <<<"$sockets" || true)
  for port in $1; do echo "holder $port $(holder "${port%/*}" "${port#*/}" <<<"$sockets")"; done
fi

for registry in "${@:2}"; do
  for endpoint in $registry; do
    # shellcheck disable=SC2016
    if timeout 5 bash -c ': <>"/dev/tcp/$1"' bash "$endpoint" 2>/dev/null; then continue 2; fi
  done
  echo "unreachable $registry"
done
