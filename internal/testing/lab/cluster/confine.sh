#!/bin/bash
# Runs node.sh with a root of its own, in which all that belongs to the whole machine is read-only:
# /proc/sys but for the network's part, /sys, and the control groups. A kubelet would change them.
# It is started in new mount, PID, IPC and UTS namespaces: confine.sh IMAGE DIRECTORY KUBELET ADDRESS
set -euo pipefail
image=$1 dir=$2 kubelet=$3 address=$4
root=$dir/root

mkdir "$dir"/{root,upper,work}
mount -t overlay -o "lowerdir=$image,upperdir=$dir/upper,workdir=$dir/work" overlay "$root"
# containerd makes overlays, which cannot have their upper layer on another.
mount --mkdir --bind "$dir/node" "$root/node"
touch "$root/usr/local/bin/kubelet"
mount --bind -o ro "$kubelet" "$root/usr/local/bin/kubelet"

mount -t proc proc "$root/proc"
mount --bind "$root/proc/sys" "$root/proc/sys"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount -o remount,bind,ro "$root/proc/sys"
# The kubelet insists on these values, so it is shown ordinary files that already hold them.
while read -r setting value; do
	echo "$value" >"$dir/${setting//\//.}"
	mount --bind "$dir/${setting//\//.}" "$root/proc/sys/$setting"
done <<'SETTINGS'
kernel/keys/root_maxbytes 25000000
kernel/keys/root_maxkeys 1000000
kernel/panic 10
kernel/panic_on_oops 1
vm/overcommit_memory 1
vm/panic_on_oom 0
SETTINGS

mount -t sysfs -o ro sysfs "$root/sys"
mount -t tmpfs tmpfs "$root/sys/fs/cgroup"
for controller in blkio cpu cpuacct cpuset devices freezer memory pids; do # crun refuses a mixture of versions 1 and 2.
	mount --mkdir --bind "/sys/fs/cgroup/$controller" "$root/sys/fs/cgroup/$controller"
	mount -o remount,bind,ro "$root/sys/fs/cgroup/$controller"
done
mount -o remount,bind,ro "$root/sys/fs/cgroup"

mount -t tmpfs tmpfs "$root/run"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{full,null,random,tty,urandom,zero} "$root/dev"
mkdir "$root/dev/shm"
mount --mkdir -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s /proc/self/fd "$root/dev/fd"
ln -s null "$root/dev/kmsg"

hostname node
rm -f "$root"/etc/{hosts,resolv.conf}
echo '127.0.0.1 localhost node' >"$root/etc/hosts"
echo 'nameserver 127.0.0.1' >"$root/etc/resolv.conf"

mkdir "$root/outside"
cd "$root"
pivot_root . outside
cd /node
hash -r
umount --lazy /outside
mount --make-rshared /
exec env -i HOME=/root PATH=/usr/local/bin:/usr/bin:/usr/sbin bash node.sh "$address"
