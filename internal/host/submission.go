package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/grader"
)

// submissionFor returns the folder that a job's workers get. Files in MemoryDir are numbered by the counter for pipes,
// and the job's own were made before padInodes. So a public worker gets a copy, which lasts as long as the slot.
func (h *Host) submissionFor(job grader.Job, slot *Slot) (_ string, err error) {
	defer contest.Doing(&err, "copy the submission")
	if job.Sealed || h.config.Grading.MLPs != config.Alternate || filepath.Dir(job.Submission) != h.MemoryDir {
		return job.Submission, nil
	}
	slot.submission, err = os.MkdirTemp(h.MemoryDir, "submission-")
	if err != nil {
		return "", err
	}
	return slot.submission, copyTree(job.Submission, slot.submission)
}

// copyTree keeps the modes and the order of listing, which os.CopyFS does not. A submission has only files and folders.
func copyTree(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return writeFile(to, source, info.Mode())
	}
	names, err := source.Readdirnames(0)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, name := range slices.Backward(names) { // a ramfs lists the newest first
		if err := copyTree(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return os.Chmod(to, info.Mode())
}

func writeFile(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
