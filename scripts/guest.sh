# What the tests in a QEMU guest share. The guest has Debian's kernel with cgroup v2, and its root is $guest.
# It is emulated, since KVM hangs in some virtual machines. Needs root, Debian on amd64, and `make setup`.
work=$(mktemp -d /var/tmp/graderd-guest.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
guest=$work/guest

if ! dpkg -s qemu-system-x86 cpio >/dev/null 2>&1; then
	apt-get update -qq
	apt-get install -qq --no-install-recommends qemu-system-x86 cpio
fi

# The kernel is only unpacked: installing it would change how this machine boots.
kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
(cd "$work" && apt-get -qq -o APT::Sandbox::User=root download "$kernel" busybox-static)
dpkg-deb --fsys-tarfile "$work"/linux-image-*.deb | tar -x -C "$work" ./boot
dpkg-deb -x "$work"/busybox-static_*.deb "$work/busybox"

# boot COMMAND runs the guest with that first process, and fails unless it prints "all passed".
boot() {
	mkdir -p "$guest/bin" "$guest/new" "$guest/proc" "$guest/sys" "$guest/dev" "$guest/run" "$guest/tmp"
	find "$work/busybox" -type f -name busybox -path '*/bin/*' -exec cp {} "$guest/bin/" \;
	(cd / && cp --parents var/cache/graderd/images/*/sha256 var/cache/graderd/images/*/image.tar.gz "$guest")
	# runc cannot pivot away from the initial root, but it can from a mount of it.
	cat >"$guest/init" <<END
#!/bin/busybox sh
/bin/busybox mount --bind / /new && cd /new && /bin/busybox mount --move . / && exec /bin/busybox chroot . $1
END
	chmod 755 "$guest" "$guest/init"
	(cd "$guest" && find . | cpio --quiet -o -H newc) >"$work/initrd"
	timeout 3600 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 2800 -nographic -no-reboot -nic none \
		-kernel "$work"/boot/vmlinuz-* -initrd "$work/initrd" -append 'console=ttyS0 loglevel=1 panic=-1' </dev/null |
		tee "$work/log"
	grep -q 'all passed' "$work/log"
}
