//go:build linux

package lab

import (
	"slices"
	"testing"
)

func TestLocateCgroups(t *testing.T) {
	tests := map[string]struct {
		membership, mountinfo string
		want                  cgroups
		unified               bool
	}{
		"v2": {
			"0::/user.slice/session-1.scope\n",
			"35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw,nsdelegate\n",
			cgroups{{"", "/sys/fs/cgroup/user.slice/session-1.scope"}},
			true,
		},
		"v1, with shared, named and unmounted hierarchies": {
			"4:rdma:/\n3:cpuset:/\n2:cpu,cpuacct:/ci\n1:name=systemd:/ci\n0::/\n",
			`37 36 0:33 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
38 36 0:34 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
45 36 0:41 / /sys/fs/cgroup/systemd rw - cgroup cgroup rw,xattr,name=systemd
46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
`,
			cgroups{
				{"cpuset", "/sys/fs/cgroup/cpuset"},
				{"cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/ci"},
				{"name=systemd", "/sys/fs/cgroup/systemd/ci"},
				{"", "/sys/fs/cgroup/unified"},
			},
			false,
		},
		"v1 in a container, which sees only a subtree": {
			"1:memory:/docker/abc/job\n",
			"40 36 0:36 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n",
			cgroups{{"memory", "/sys/fs/cgroup/memory/job"}},
			false,
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			got := locateCgroups(tt.membership, tt.mountinfo)
			if !slices.Equal(got, tt.want) || got.unified() != tt.unified {
				t.Errorf("got %v (unified: %t), want %v", got, got.unified(), tt.want)
			}
		})
	}
}
