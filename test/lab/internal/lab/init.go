//go:build linux

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Names in a host's directory.
const (
	upperDir      = "upper"
	workDir       = "work"
	rootDir       = "root"
	containerdDir = "containerd"
)

type hostOrders struct {
	Name, Dir, SharedRoot string
	Cgroups               cgroups
}

// initHost is the first process of a host. It does the job of an initramfs, and then becomes systemd.
func initHost(o hostOrders) error {
	unix.Umask(0)
	var m mounter
	// Not asked of clone, because a cgroup namespace is rooted where the process is when it is made.
	m.call("unshare", func() error { return unix.Unshare(unix.CLONE_NEWCGROUP) })
	m.call("sethostname", func() error { return unix.Sethostname([]byte(o.Name)) })
	m.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")

	m.disk(o.Dir, o.SharedRoot)
	m.fresh("tmpfs", "run", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	m.dev()
	m.proc()
	m.sys(o.Cgroups)

	m.call("pivot_root", func() error { return unix.PivotRoot(".", ".") })
	m.call("unmounting the machine", func() error { return unix.Unmount(".", unix.MNT_DETACH) })
	m.do(func() error { return os.Chdir("/") })
	m.mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
	m.do(dropMachineCapabilities)
	if m.err != nil {
		return m.err
	}

	args := []string{"/sbin/init"}
	if !o.Cgroups.unified() {
		args = append(args, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1")
	}
	unix.Umask(0o022)
	return os.NewSyscallError("exec", unix.Exec(args[0], args, []string{"container=lab"}))
}

// dropMachineCapabilities keeps what this thread executes from the machine's kernel and clock.
func dropMachineCapabilities() error {
	for _, capability := range []uintptr{unix.CAP_SYS_BOOT, unix.CAP_SYS_TIME, unix.CAP_SYS_MODULE} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	return nil
}

// mounter assembles a host's file systems. Once disk has run, relative paths are the host's.
type mounter struct{ steps }

func (m *mounter) disk(dir, sharedRoot string) {
	m.do(func() error { return os.Chdir(dir) })
	m.call("mounting an overlay (SLIPWAY_LAB_CACHE must be on a file system such as ext4 or XFS)", func() error {
		return unix.Mount("overlay", rootDir, "overlay", 0, "lowerdir="+sharedRoot+",upperdir="+upperDir+",workdir="+workDir)
	})
	// containerd's overlay snapshots cannot sit on another overlay.
	m.mkdir(rootDir + "/var/lib/containerd")
	m.bind(containerdDir, rootDir+"/var/lib/containerd")
	m.do(func() error { return os.Chdir(rootDir) })
}

func (m *mounter) dev() {
	m.fresh("tmpfs", "dev", unix.MS_NOSUID, "mode=755")
	for name, device := range map[string]uint64{
		"null": unix.Mkdev(1, 3), "zero": unix.Mkdev(1, 5), "full": unix.Mkdev(1, 7),
		"random": unix.Mkdev(1, 8), "urandom": unix.Mkdev(1, 9), "tty": unix.Mkdev(5, 0),
		"kmsg": unix.Mkdev(1, 11), // the kubelet watches it for OOM kills
	} {
		m.call("mknod "+name, func() error { return unix.Mknod("dev/"+name, unix.S_IFCHR|0o666, int(device)) })
	}
	m.fresh("devpts", "dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
	m.do(func() error { return os.Symlink("pts/ptmx", "dev/ptmx") })
	m.fresh("tmpfs", "dev/shm", unix.MS_NOSUID|unix.MS_NODEV, "")
}

// kubeletSysctls are the machine-wide settings that the kubelet insists on writing.
var kubeletSysctls = []string{
	"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
	"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
}

func (m *mounter) proc() {
	m.fresh("proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	// Of the sysctls, only net is the host's own.
	sysctls, _ := filepath.Glob("proc/sys/*")
	triggers, _ := filepath.Glob("proc/sysrq-trigger")
	for _, path := range append(sysctls, triggers...) {
		if path != "proc/sys/net" {
			m.bind(path, path)
			m.mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, "")
		}
	}
	for _, name := range kubeletSysctls {
		if value, err := os.ReadFile("proc/sys/" + name); err == nil {
			m.standIn("proc/sys/"+name, value)
		}
	}
	// Slipway, the kubelet and the journal all know a reboot by a new boot ID.
	bootID, err := os.ReadFile("proc/sys/kernel/random/uuid")
	m.do(func() error { return err })
	m.standIn("proc/sys/kernel/random/boot_id", bootID)
	if _, err := os.Stat("proc/swaps"); err == nil {
		m.standIn("proc/swaps", []byte("Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority\n"))
	}
}

// standIn covers a file of the kernel's with a private one.
func (m *mounter) standIn(path string, content []byte) {
	private := filepath.Join("run/lab", path)
	m.mkdir(filepath.Dir(private))
	m.do(func() error { return os.WriteFile(private, content, 0o644) })
	m.bind(private, path)
}

func (m *mounter) sys(groups cgroups) {
	const base, flags = "sys/fs/cgroup", unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	m.fresh("sysfs", "sys", flags|unix.MS_RDONLY, "")
	if groups.unified() {
		m.fresh("cgroup2", base, flags, "")
		return
	}
	m.fresh("tmpfs", base, flags, "mode=755")
	for _, g := range groups {
		if g.Controllers == "" {
			m.fresh("cgroup2", base+"/unified", flags, "")
		} else if name, ok := strings.CutPrefix(g.Controllers, "name="); ok {
			m.fresh("cgroup", base+"/"+name, flags, "none,"+g.Controllers)
		} else {
			m.fresh("cgroup", base+"/"+g.Controllers, flags, g.Controllers)
		}
		if strings.Contains(g.Controllers, ",") {
			for controller := range strings.SplitSeq(g.Controllers, ",") {
				m.do(func() error { return os.Symlink(g.Controllers, base+"/"+controller) })
			}
		}
	}
}

// fresh mounts a new instance of a virtual file system.
func (m *mounter) fresh(fstype, target string, flags uintptr, options string) {
	m.mkdir(target)
	m.mount(fstype, target, fstype, flags, options)
}

func (m *mounter) mkdir(path string) { m.do(func() error { return os.MkdirAll(path, 0o755) }) }

func (m *mounter) bind(source, target string) { m.mount(source, target, "", unix.MS_BIND, "") }

func (m *mounter) mount(source, target, fstype string, flags uintptr, options string) {
	m.call("mounting "+target, func() error { return unix.Mount(source, target, fstype, flags, options) })
}

// call names a bare system call, whose error would be only an errno.
func (m *mounter) call(what string, f func() error) {
	m.do(func() error {
		if err := f(); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		return nil
	})
}
