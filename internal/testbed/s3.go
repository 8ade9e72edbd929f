package testbed

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"graderd/internal/config"
)

const s3User, s3Password, s3Bucket = "grader", "s3-secret", "grader"

// useOwnCredentials keeps every test from those of the machine, and from asking its cloud for any.
func useOwnCredentials() error {
	return errors.Join(os.Setenv("AWS_ACCESS_KEY_ID", s3User), os.Setenv("AWS_SECRET_ACCESS_KEY", s3Password), os.Setenv("AWS_EC2_METADATA_DISABLED", "true"),
		os.Unsetenv("AWS_SESSION_TOKEN"), os.Unsetenv("AWS_REGION"), os.Unsetenv("AWS_DEFAULT_REGION"))
}

// An S3 is a MinIO server with one bucket.
type S3 struct {
	t            testing.TB
	dir, address string
	command      *exec.Cmd
	client       *minio.Client
}

// StartS3 needs the server that `make dev` installs.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s := &S3{t: t, dir: Dir(t), address: FreeAddress(t)}
	var err error
	s.client, err = minio.New(s.address, &minio.Options{Creds: credentials.NewStaticV4(s3User, s3Password, ""), MaxRetries: 1})
	Must(t, err)
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// Start starts a server that was stopped, and waits until it answers.
func (s *S3) Start() {
	s.t.Helper()
	programs, _ := filepath.Glob(Path(".tools", "minio-server-*", "bin", "minio"))
	if len(programs) == 0 {
		s.t.Fatal("there is no MinIO; run `make dev`")
	}
	s.command = exec.Command(programs[0], "server", "--quiet", "--address", s.address, filepath.Join(s.dir, "data"))
	s.command.Env = []string{"HOME=" + s.dir, "MINIO_ROOT_USER=" + s3User, "MINIO_ROOT_PASSWORD=" + s3Password, "MINIO_UPDATE=off", "MINIO_BROWSER=off"}
	Must(s.t, s.command.Start())
	Eventually(s.t, "MinIO has the bucket", func() bool {
		err := s.client.MakeBucket(s.t.Context(), s3Bucket, minio.MakeBucketOptions{})
		return err == nil || minio.ToErrorResponse(err).Code == minio.BucketAlreadyOwnedByYou
	})
}

// Stop kills the server.
func (s *S3) Stop() {
	if s.command != nil && s.command.Process != nil && s.command.ProcessState == nil {
		_ = s.command.Process.Signal(syscall.SIGKILL)
		_ = s.command.Wait()
	}
}

// Storage names a prefix of the bucket.
func (s *S3) Storage(prefix string) config.Storage {
	return config.Storage{URL: "s3://" + s3Bucket + "/" + prefix, Endpoint: "http://" + s.address}
}

// Settings are Storage for a Site.
func (s *S3) Settings(prefix string) []string {
	return []string{"storage.url=" + s.Storage(prefix).URL, "storage.endpoint=" + s.Storage(prefix).Endpoint}
}

// List gives what follows a prefix in each key that has it.
func (s *S3) List(prefix string) (names []string) {
	s.t.Helper()
	for object := range s.client.ListObjectsIter(s.t.Context(), s3Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		Must(s.t, object.Err)
		names = append(names, strings.TrimPrefix(object.Key, prefix))
	}
	return names
}

// Flip changes one bit of an object. Doing it again mends that.
func (s *S3) Flip(key string) {
	s.t.Helper()
	object, err := s.client.GetObject(s.t.Context(), s3Bucket, key, minio.GetObjectOptions{})
	Must(s.t, err)
	defer object.Close()
	data, err := io.ReadAll(object)
	Must(s.t, err)
	data[len(data)/2] ^= 1
	_, err = s.client.PutObject(s.t.Context(), s3Bucket, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
	Must(s.t, err)
}
