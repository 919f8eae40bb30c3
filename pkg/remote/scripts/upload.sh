# shellcheck shell=bash disable=SC2154
# Usage: PATH MODE SHA256 <CONTENT
path=$1 mode=$2 want=$3
dir=${path%/*}
partial=$dir/.${path##*/}.slipway-

fence
[ ! -d "$path" ] || [ -L "$path" ] || die "it is a directory"
mkdir -p -- "$dir"
rm -f -- "$partial"*
temp=$(mktemp -- "${partial}XXXXXX")
trap 'rm -f -- "$temp"' EXIT

# A sender that stalls must not hold the lock against its successor.
unlock
sum=$(tee -- "$temp" | sha256sum)
[ "${sum%% *}" = "$want" ] || die "the content arrived with SHA-256 ${sum%% *}, not $want"
chmod "$mode" -- "$temp"
sync -- "$temp"

fence
if ! grep -sqxF -- "$path" "$state/installed"; then
  if [ -e "$path" ] || [ -L "$path" ]; then
    mkdir -p -- "$state/originals$dir"
    cp -aT -- "$path" "$state/originals$path"
    sync -f "$state"
  fi
  printf '%s\n' "$path" >>"$state/installed"
  sync "$state/installed"
fi
mv -fT -- "$temp" "$path"
sync -- "$dir"
