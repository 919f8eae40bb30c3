# shellcheck shell=bash
# What systemd runs for a job, from the job's own directory.
cd "${0%/*}" || exit
timeout --kill-after=10 "$(<timeout)" "$BASH" script <input >>output 2>&1
status=$?
[ $status != 124 ] || echo "stopped after $(<timeout) seconds" >>output
rm -f input
# What the job wrote must survive a power cut before its status does.
sync -f /etc /var/lib .
echo $status >status.new
sync status.new
mv status.new status
