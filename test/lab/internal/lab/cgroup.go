//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// cgroup is a directory in one hierarchy.
type cgroup struct {
	// Controllers is as in /proc/self/cgroup: "cpu,cpuacct", "name=systemd", or empty for cgroup v2.
	Controllers string
	Dir         string
}

// cgroups is a place in each of the machine's hierarchies.
type cgroups []cgroup

// unified reports whether the machine has cgroup v2 alone.
func (cs cgroups) unified() bool { return len(cs) == 1 && cs[0].Controllers == "" }

func (cs cgroups) child(name string) cgroups {
	children := slices.Clone(cs)
	for i := range children {
		children[i].Dir = filepath.Join(children[i].Dir, name)
	}
	return children
}

// planCgroups places new cgroups beneath the caller's, so that the caller's limits hold for the lab.
func planCgroups(name string) (cgroups, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	own := locateCgroups(string(membership), string(mounts))
	if len(own) == 0 {
		return nil, errors.New("no cgroup file system is mounted: mount one at /sys/fs/cgroup")
	}
	if own.unified() {
		if own[0].Dir, err = nearestInnerCgroup(own[0].Dir); err != nil {
			return nil, err
		}
	}
	return own.child(name), nil
}

// locateCgroups finds the directories of a process's cgroups, given its cgroup and mountinfo files.
func locateCgroups(membership, mountinfo string) cgroups {
	var found cgroups
	for line := range strings.Lines(membership) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(line, ":")
		first, _, _ := strings.Cut(controllers, ",")
		for mount := range strings.Lines(mountinfo) {
			before, after, _ := strings.Cut(mount, " - ")
			where, what := strings.Fields(before), strings.Fields(after)
			if len(where) < 5 || len(what) < 3 {
				continue
			}
			root, mountPoint, fstype, options := where[3], where[4], what[0], strings.Split(what[2], ",")
			matches := fstype == "cgroup2" && controllers == "" || fstype == "cgroup" && slices.Contains(options, first)
			if inside, err := filepath.Rel(root, path); matches && err == nil && filepath.IsLocal(inside) {
				found = append(found, cgroup{controllers, filepath.Join(mountPoint, inside)})
				break
			}
		}
	}
	return found
}

// nearestInnerCgroup climbs from dir to the first cgroup that can give its children the controllers
// that the kubelet needs. In cgroup v2, one that holds processes cannot, unless it is the root.
func nearestInnerCgroup(start string) (string, error) {
	for dir := start; ; dir = filepath.Dir(dir) {
		control := filepath.Join(dir, "cgroup.subtree_control")
		if _, err := os.Stat(control); err != nil {
			return "", fmt.Errorf("no cgroup from %s upwards can delegate cpu, cpuset, memory and pids: "+
				"in a container, first move its processes out of its root cgroup", start)
		}
		if os.WriteFile(control, []byte("+cpu +cpuset +memory +pids"), 0) == nil {
			return dir, nil
		}
	}
}

func (cs cgroups) create() error {
	for _, c := range cs {
		if cs.unified() {
			if err := delegate(filepath.Dir(c.Dir)); err != nil {
				return err
			}
		}
		if err := os.Mkdir(c.Dir, 0o755); err != nil {
			return err
		}
		if slices.Contains(strings.Split(c.Controllers, ","), "cpuset") {
			if err := inheritCPUs(c.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// delegate hands all of a v2 cgroup's controllers on to its children.
func delegate(dir string) error {
	available, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if err != nil {
		return err
	}
	enable := "+" + strings.Join(strings.Fields(string(available)), " +")
	return os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte(enable), 0)
}

// inheritCPUs fills a v1 cpuset, which starts empty and takes no process like that.
func inheritCPUs(dir string) error {
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(filepath.Dir(dir), name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), value, 0); err != nil {
			return err
		}
	}
	return nil
}

func (cs cgroups) add(pid int) error {
	for _, c := range cs {
		if err := os.WriteFile(filepath.Join(c.Dir, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes the cgroups and all beneath them, waiting for killed processes to leave.
func (cs cgroups) remove(ctx context.Context) error {
	for _, c := range cs {
		if err := await(ctx, func() error { return removeCgroup(c.Dir) }); err != nil {
			return err
		}
	}
	return nil
}

// removeCgroup is os.RemoveAll for a file system whose files cannot be removed, and need not be.
func removeCgroup(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := removeCgroup(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Remove(dir)
}
