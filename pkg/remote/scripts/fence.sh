# shellcheck shell=bash disable=SC2154
# Usage: STORE CLUSTER EPOCH STEP ATTEMPT, then the arguments of the script that follows.
store=$1 cluster=$2 epoch=$3 step=$4 attempt=$5
shift 5

lock() {
  [ -d "$state" ] || die "no owner" 96
  exec 9>>"$state/lock"
  flock -w 120 9 || die "another Slipway command has held this host's lock for two minutes"
}

unlock() { exec 9>&-; }

own() {
  echo "$store $cluster $epoch" >"$state/owner.new"
  sync "$state/owner.new"
  mv "$state/owner.new" "$state/owner"
  sync "$state"
}

admit() {
  local owner_store owner_cluster owner_epoch seen_epoch=0 seen_attempt=0
  [ -f "$state/owner" ] || die "no owner" 96
  read -r owner_store owner_cluster owner_epoch <"$state/owner"
  [ "$owner_store" = "$store" ] || die "$owner_cluster, which another Slipway store manages" 97
  [ "$owner_cluster" = "$cluster" ] || die "$owner_cluster" 97
  ((epoch >= owner_epoch)) || die "operation $owner_epoch has taken over from operation $epoch" 98
  ((epoch == owner_epoch)) || own

  mkdir -p "$state/attempts"
  [ ! -f "$state/attempts/$step" ] || read -r seen_epoch seen_attempt <"$state/attempts/$step" || true
  ((epoch > seen_epoch || attempt >= seen_attempt)) || die "a later attempt has taken over this step" 98
  echo "$epoch $attempt" >"$state/attempts/$step"
}

# fence returns with the lock held.
fence() {
  lock
  admit
}

claim() {
  install -d -m 700 "$state"
  lock
  [ -f "$state/owner" ] || own
  admit
}

# The owner goes last, so that a release that is cut short can be repeated.
release() {
  fence
  find "$state" -xdev -mindepth 1 ! -path "$state/owner" ! -path "$state/lock" -delete
  rm "$state/owner" "$state/lock"
  rmdir "$state"
  sync "${state%/*}"
}
