# shellcheck shell=bash disable=SC2154
# Fails if a host that nobody has claimed is part of a cluster. The fence deals with those that have an owner.
found=$(remains)
[ -f "$state/owner" ] || [ -z "$found" ] || die "it has become part of another cluster: $found" 91
