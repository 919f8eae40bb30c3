# shellcheck shell=bash disable=SC2154
# Usage: start NAME SECONDS MAIN SCRIPT | poll NAME OFFSET BYTES | collect NAME | outstanding
# Each job has a directory. All share one unit name, so systemd itself allows one at a time.
unit=slipway-job.service
jobs=$state/jobs
boot=$(</proc/sys/kernel/random/boot_id)

latest() { cat "$jobs/latest" 2>/dev/null || true; }

busy() {
  case $(systemctl show --value -p ActiveState "$unit") in
  inactive | failed) return 1 ;;
  esac
}

# state_of prints "running", "lost" or the exit status. A job writes its status before its unit ends,
# so the unit must be asked first.
state_of() {
  local alive=lost
  if [ "$(latest)" = "$1" ] && grep -sqxF "$boot" "$jobs/$1/boot" && busy; then alive=running; fi
  if [ -s "$jobs/$1/status" ]; then cat "$jobs/$1/status"; else echo $alive; fi
}

# start prints the name of another job that is in the way. Standard input is a length, then the job's input.
start() {
  local name=$1 dir=$jobs/$1 size
  if grep -sqxF "$epoch" "$dir/epoch" && [ ! -e "$dir/collected" ] && [ "$(state_of "$name")" != lost ]; then
    return
  fi
  if busy; then
    if [ "$(state_of "$(latest)")" = running ]; then
      printf %s "$(latest)"
      return
    fi
    systemctl stop "$unit" 2>/dev/null || true # It has written its status, and is only winding down.
  fi

  umask 077
  rm -rf -- "$dir"
  mkdir -p "$dir"
  read -r size
  timeout 30 cat >"$dir/input"
  [ "$(stat -c %s "$dir/input")" = "$size" ] || die "the job's input was cut short"
  echo "$2" >"$dir/timeout"
  printf %s "$3" >"$dir/main"
  printf %s "$4" >"$dir/script"
  echo "$epoch" >"$dir/epoch"
  echo "$boot" >"$dir/boot"
  cat /proc/sys/kernel/random/uuid >"$dir/id"
  : >"$dir/output"
  printf %s "$name" >"$jobs/latest"
  systemd-run --quiet --collect --unit="$unit" --description="Slipway job $name" "$BASH" "$dir/main"
}

# poll waits a moment for the job to end, then prints its state and ID, and its output from an offset.
poll() {
  local dir=$jobs/$1
  for _ in {1..10}; do
    [ ! -s "$dir/status" ] || break
    sleep 0.1
  done
  echo "$(state_of "$1") $(cat "$dir/id")"
  dd if="$dir/output" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=64K status=none
}

collect() {
  rm -f "$jobs/$1/input"
  : >"$jobs/$1/collected"
}

outstanding() {
  local name
  name=$(latest)
  if [ -n "$name" ] && [ -s "$jobs/$name/id" ] && [ ! -e "$jobs/$name/collected" ]; then printf %s "$name"; fi
}

"$@"
