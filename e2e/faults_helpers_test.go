//go:build long

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"graderd/internal/testbed"
)

// A troubledContest is two daemons and their services, with the ways to hurt them.
type troubledContest struct {
	t            *testing.T
	random       *rand.Rand
	postgres     *ownPostgres
	postgresDisk *testbed.Disk
	db           sqlDatabase
	nats         testbed.NATSCluster
	s3           *testbed.S3     // or nil
	drains       map[string]bool // the attempts that a drain has waited for
	daemons      []*testbed.Daemon
	caches       []*testbed.Disk
	resumes      sync.WaitGroup
}

func startTroubledContest(t *testing.T, seed uint64, withBucket bool) *troubledContest {
	c := &troubledContest{t: t, random: rand.New(rand.NewPCG(seed, 0)), postgresDisk: testbed.NewDisk(t, 320<<20), nats: testbed.StartNATS(t, 3, "")}
	c.postgres = startOwnPostgres(t, c.postgresDisk.Dir)
	services := contestServices{t, c.nats, c.postgres.URL}
	if withBucket {
		c.s3, c.drains = testbed.StartS3(t), map[string]bool{}
	}
	for core := range 2 {
		cache := testbed.NewDisk(t, 32<<20)
		site := services.site(fmt.Sprint("host-", core), fmt.Sprint("grading.cores=", core),
			"grading.lease_s=2", "grading.max_faults=20", "grading.min_free_disk_mb=0")
		images, err := os.Readlink(filepath.Join(site.Config.CacheDir, "images"))
		testbed.Must(t, err)
		testbed.Must(t, os.Symlink(images, filepath.Join(cache.Dir, "images")))
		site.Set("cache_dir=" + cache.Dir)
		if withBucket {
			site.Set(c.s3.Settings("soak")...)
		}
		c.daemons, c.caches = append(c.daemons, site.Start()), append(c.caches, cache)
	}
	c.db = databaseOf(t, c.daemons[0].Site)
	return c
}

// A fault strikes at or near a daemon, and reports whether it found anything to strike.
type fault func(daemon int) bool

func (c *troubledContest) faults() map[string]fault {
	faults := map[string]fault{
		"kill a daemon": c.restartDaemon(syscall.SIGKILL), "stop a daemon": c.restartDaemon(syscall.SIGTERM), "pause a daemon": c.pause,
		"kill a NATS node": c.restartNATS(syscall.SIGKILL), "stop a NATS node": c.restartNATS(syscall.SIGINT),
		"kill containerd": c.kill("containerd --config"), "kill a shim": c.kill("containerd-shim"),
		"kill an estimator": c.killWorker("harness"), "kill a meter": c.killWorker("graderd_worker.meter"),
		"damage weights":         c.damage(`SELECT string_agg(weights, ' ') FROM mlps`, testbed.Damage),
		"truncate an archive":    c.damage(`SELECT string_agg(DISTINCT archive, ' ') FROM submissions`, func(path string) error { return os.Truncate(path, 50) }),
		"fill a cache's disk":    func(i int) bool { return c.fill(i, c.caches[i], "no space left") },
		"fill PostgreSQL's disk": func(i int) bool { return c.fill(i, c.postgresDisk, "PostgreSQL") },
		"crash PostgreSQL":       func(int) bool { return c.postgres.crash() },
		"stop PostgreSQL": func(int) bool {
			c.postgres.Stop()
			<-time.After(c.outage())
			c.postgres.start()
			return true
		},
	}
	if c.s3 != nil {
		maps.Copy(faults, map[string]fault{
			"drain a host": c.drain, "restart all hosts in turn": c.rollingRestart, "stop the bucket": c.stopBucket,
			"damage weights in the bucket": c.damageSharedWeights, "damage an archive in the bucket": c.damageArchive,
		})
	}
	return faults
}

// outage is how long a fault lasts: from well within a lease or a wall limit to well beyond both.
func (c *troubledContest) outage() time.Duration {
	return time.Duration(100+c.random.IntN(3500)) * time.Millisecond
}

func (c *troubledContest) restartDaemon(signal syscall.Signal) fault {
	return func(i int) bool {
		c.daemons[i].Stop(signal)
		c.daemons[i] = c.daemons[i].Launch()
		return true
	}
}

func (c *troubledContest) pause(i int) bool {
	process, length := c.daemons[i].Process, c.outage()
	defer c.resumes.Go(func() {
		<-time.After(length)
		_ = process.Signal(syscall.SIGCONT)
	})
	return process.Signal(syscall.SIGSTOP) == nil
}

func (c *troubledContest) restartNATS(signal syscall.Signal) fault {
	return func(int) bool {
		node := c.nats[c.random.IntN(len(c.nats))]
		node.Stop(signal)
		<-time.After(c.outage())
		node.Start()
		return true
	}
}

func (c *troubledContest) kill(command string) fault {
	return func(i int) bool {
		found := testbed.Processes(c.daemons[i].Config, command)
		return len(found) > 0 && syscall.Kill(found[len(found)-1].PID, syscall.SIGKILL) == nil
	}
}

// killWorker waits for the end of the attempt that it struck, since a second kill of the same one may stand.
func (c *troubledContest) killWorker(command string) fault {
	return func(i int) bool {
		struck := c.kill(command)(i)
		c.db.await("0", `SELECT count(*) FROM attempts WHERE ending IS NULL AND host = $1 AND started_at < $2`, c.daemons[i].Config.Name, time.Now())
		return struck
	}
}

// damage harms one of the sound cached files whose hashes a query lists.
func (c *troubledContest) damage(query string, harm func(path string) error) fault {
	return func(i int) bool {
		sums := strings.Fields(c.db.text(query))
		for _, n := range c.random.Perm(len(sums)) {
			path := filepath.Join(c.daemons[i].Config.CacheDir, "files", sums[n])
			if content, _ := os.ReadFile(path); hashOf(content) == sums[n] {
				return harm(path) == nil
			}
		}
		return false
	}
}

// fill keeps a disk full until the daemon has noticed, and then for an outage.
func (c *troubledContest) fill(i int, disk *testbed.Disk, complaint string) bool {
	defer disk.Free()
	testbed.Eventually(c.t, "/readyz says "+complaint, func() bool {
		disk.Fill()
		status, why := fetchURL(c.t, c.daemons[i].MonitorURL+"/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(why, complaint)
	})
	<-time.After(c.outage())
	return true
}
