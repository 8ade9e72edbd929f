package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A Disk is a small file system of its own, in memory, that a test can fill and free.
type Disk struct {
	Dir string
	t   testing.TB
}

// NewDisk mounts a Disk of so many bytes; a private PostgreSQL needs about 100 MiB. It is unmounted when
// the test ends, so make it before whatever uses it.
func NewDisk(t testing.TB, size int64) *Disk {
	t.Helper()
	d := &Disk{Dir: Dir(t), t: t}
	Must(t, syscall.Mount("tmpfs", d.Dir, "tmpfs", 0, fmt.Sprintf("size=%d,mode=0755", size)))
	t.Cleanup(func() { Must(t, syscall.Unmount(d.Dir, syscall.MNT_DETACH)) })
	return d
}

func (d *Disk) ballast() string { return filepath.Join(d.Dir, "ballast") }

// Fill takes all the room that is free. What others free afterwards stays free until the next Fill.
// A write that fits in a page that its file already has still succeeds, as on a real disk.
func (d *Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(d.ballast(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Must(d.t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("fill the disk: %v", err)
	}
}

// Free gives back the room that Fill took.
func (d *Disk) Free() {
	d.t.Helper()
	Must(d.t, os.RemoveAll(d.ballast()))
}

// Used is how many bytes are taken.
func (d *Disk) Used() int64 {
	d.t.Helper()
	var stat syscall.Statfs_t
	Must(d.t, syscall.Statfs(d.Dir, &stat))
	return int64(stat.Blocks-stat.Bfree) * stat.Bsize
}
