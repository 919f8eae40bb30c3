#!/bin/sh
# Turns a fresh Debian into the root that all hosts share. Runs inside it.
set -eu

# These units would touch the machine that the lab runs on.
systemctl -q mask systemd-modules-load.service systemd-binfmt.service systemd-pstore.service \
	systemd-random-seed.service systemd-journald-audit.socket \
	getty@tty1.service console-getty.service getty-static.service \
	sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount \
	proc-sys-fs-binfmt_misc.automount apt-daily.timer apt-daily-upgrade.timer fstrim.timer

# The kernel's log is the machine's, not the host's.
mkdir -p /var/log/journal /etc/systemd/journald.conf.d
printf '[Journal]\nStorage=persistent\nReadKMsg=no\n' >/etc/systemd/journald.conf.d/lab.conf

# Once sshd answers, every user can log in.
mkdir -p /etc/systemd/system/ssh.service.d
printf '[Unit]\nAfter=systemd-user-sessions.service\n' >/etc/systemd/system/ssh.service.d/lab.conf

echo LANG=C.UTF-8 >/etc/default/locale

useradd --create-home --uid 1000 --user-group --groups sudo --shell /bin/bash ops
# The lab fills these in on each host, keeping their owners.
install -d -m 700 /root/.ssh
install -d -m 700 -o ops -g ops /home/ops/.ssh
: >/home/ops/.ssh/authorized_keys
chown ops:ops /home/ops/.ssh/authorized_keys

# Each host gets its own.
rm -f /etc/ssh/ssh_host_* /etc/machine-id /var/lib/dbus/machine-id /etc/hostname /etc/resolv.conf
