// Package blob reaches the files that lie outside PostgreSQL: in an S3 bucket, or in NATS.
package blob

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"graderd/internal/config"
	"graderd/internal/contest"
)

const (
	// A transfer gets callTimeout, and a second more for each slowestRate bytes. A frozen one would hold a shard and its lease.
	callTimeout = 30 * time.Second
	slowestRate = 1 << 20
)

// A Bucket is the part of an S3 bucket under one prefix.
type Bucket struct {
	client       minio.Core
	name, prefix string
}

// OpenBucket takes settings that package config has checked. It does not connect yet.
func OpenBucket(c config.Storage) (*Bucket, error) {
	endpoint, err := url.Parse(cmp.Or(c.Endpoint, "https://s3.amazonaws.com"))
	if err != nil {
		return nil, err
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 3,
	})
	if err != nil {
		return nil, contest.Refuse("storage.endpoint: %w", err)
	}
	name, prefix, _ := strings.Cut(strings.TrimPrefix(c.URL, "s3://"), "/")
	return &Bucket{*client, name, prefix}, nil
}

// URL is the setting storage.url.
func (b *Bucket) URL() string { return "s3://" + path.Join(b.name, b.prefix) }

func transferTime(size int64) time.Duration {
	return callTimeout + time.Duration(size/slowestRate)*time.Second
}

// Put stores a file in one request, so that an interruption leaves no parts behind.
func (b *Bucket) Put(ctx context.Context, key string, content io.Reader, size int64) (err error) {
	defer contest.Doing(&err, "write %s/%s", b.URL(), key)
	ctx, cancel := context.WithTimeout(ctx, transferTime(size))
	defer cancel()
	_, err = b.client.Client.PutObject(ctx, b.name, path.Join(b.prefix, key), content, size, minio.PutObjectOptions{DisableMultipart: true})
	return err
}

// Open fails with contest.ErrNoFile for a key that the bucket lacks.
func (b *Bucket) Open(ctx context.Context, key string) (_ io.ReadCloser, err error) {
	defer contest.Doing(&err, "read %s/%s", b.URL(), key)
	ctx, cancel := context.WithCancel(ctx)
	deadline := time.AfterFunc(callTimeout, cancel)
	body, info, _, err := b.client.GetObject(ctx, b.name, path.Join(b.prefix, key), minio.GetObjectOptions{})
	deadline.Reset(transferTime(info.Size))
	content := download{body, func() { deadline.Stop(); cancel() }}
	if err == nil {
		return content, nil
	}
	content.stop()
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = contest.ErrNoFile
	}
	return nil, err
}

type download struct {
	io.ReadCloser
	stop func()
}

func (d download) Close() error {
	defer d.stop()
	return d.ReadCloser.Close()
}

// Delete does not mind a file that is gone.
func (b *Bucket) Delete(ctx context.Context, key string) (err error) {
	defer contest.Doing(&err, "delete %s/%s", b.URL(), key)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, key), minio.RemoveObjectOptions{})
}

// List names the files of a folder.
func (b *Bucket) List(ctx context.Context, folder string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	prefix := path.Join(b.prefix, folder) + "/"
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if err = object.Err; err != nil {
			break
		}
		names = append(names, strings.TrimPrefix(object.Key, prefix))
	}
	if err = cmp.Or(err, ctx.Err()); err != nil { // the client ends a cancelled list without a word
		return nil, fmt.Errorf("list %s/%s: %w", b.URL(), folder, err)
	}
	return names, nil
}
