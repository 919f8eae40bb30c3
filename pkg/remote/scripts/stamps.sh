# shellcheck shell=bash
# Usage: PATH...
# Prints a line for each: SHA256:MODE, or nothing if it is not a file.
for path; do
  if [ -f "$path" ]; then
    sum=$(sha256sum <"$path")
    echo "${sum%% *}:$(stat -L -c %a -- "$path")"
  else
    echo
  fi
done
