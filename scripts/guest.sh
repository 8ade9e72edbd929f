# What the tests in a QEMU guest share. The guest has Debian's kernel with cgroup v2, and its root is $guest.
# It is emulated, since KVM hangs in some virtual machines. Needs root, Debian on amd64, and `make setup`.
work=$(mktemp -d /var/tmp/graderd-guest.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
guest=$work/guest

if ! dpkg -s qemu-system-x86 e2fsprogs >/dev/null 2>&1; then
	apt-get update -qq
	apt-get install -qq --no-install-recommends qemu-system-x86 e2fsprogs
fi

# The kernel is only unpacked: installing it would change how this machine boots.
kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
(cd "$work" && apt-get -qq -o APT::Sandbox::User=root download "$kernel" busybox-static)
dpkg-deb --fsys-tarfile "$work"/linux-image-*.deb | tar -x -C "$work" ./boot
dpkg-deb -x "$work"/busybox-static_*.deb "$work/busybox"

# boot COMMAND runs the guest with that first process, and fails unless it prints "all passed".
boot() {
	mkdir -p "$guest/bin" "$guest/proc" "$guest/sys" "$guest/dev" "$guest/run" "$guest/tmp"
	find "$work/busybox" -type f -name busybox -path '*/bin/*' -exec cp {} "$guest/bin/" \;
	(cd / && cp --parents var/cache/graderd/images/*/sha256 var/cache/graderd/images/*/image.tar.gz "$guest")
	printf '#!/bin/busybox sh\nexec %s\n' "$1" >"$guest/init"
	chmod 755 "$guest" "$guest/init"
	# The kernel reads NVMe and ext4 without a module, so it needs no initrd.
	mke2fs -q -t ext4 -d "$guest" "$work/disk" 4G
	timeout 3600 qemu-system-x86_64 -accel tcg,tb-size=200 -cpu Nehalem -smp 2 -m 2200 -nographic -no-reboot -nic none \
		-drive "file=$work/disk,format=raw,if=none,id=root,cache=unsafe" -device nvme,drive=root,serial=root \
		-kernel "$work"/boot/vmlinuz-* -append 'root=/dev/nvme0n1 rw rootwait init=/init console=ttyS0 loglevel=1 panic=-1' </dev/null |
		tee "$work/log"
	grep -q 'all passed' "$work/log"
}
