//go:build long

package e2e

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"graderd/internal/testbed"
)

// awaitCalm waits out earlier faults, so that whatever befalls a draining host's shards is the drain's doing.
func (c *troubledContest) awaitCalm() {
	c.resumes.Wait()
	since := c.db.text(`SELECT now()`)
	c.db.await("2", `SELECT count(*) FROM hosts WHERE trouble = '' AND seen_at > $1::timestamptz`, since)
	c.db.await("0", `SELECT count(*) FROM shards WHERE state = 'running' AND renewed_at < $1::timestamptz`, since)
}

// drainHost notes the attempts that it waits for, and reports whether there were any.
func (c *troubledContest) drainHost(i int, flags ...string) bool {
	d := c.daemons[i]
	d.Run(append([]string{"hosts", "drain", d.Config.Name}, flags...)...)
	const ofHost = `FROM attempts WHERE host = $1`
	began, running := c.db.text(`SELECT count(*) `+ofHost, d.Config.Name), c.db.text(`SELECT string_agg(shard || '/' || number, ' ') `+ofHost+` AND ending IS NULL`, d.Config.Name)
	for attempt := range strings.FieldsSeq(running) {
		c.drains[attempt] = true
	}
	d.Run(append([]string{"hosts", "drain", d.Config.Name, "--wait"}, flags...)...)
	c.db.expect(began, `SELECT count(ending) `+ofHost, d.Config.Name)
	return running != ""
}

func (c *troubledContest) drain(i int) bool {
	c.awaitCalm()
	defer c.daemons[i].Run("hosts", "resume", c.daemons[i].Config.Name)
	return c.drainHost(i)
}

// rollingRestart does what the package does in an upgrade.
func (c *troubledContest) rollingRestart(first int) (struck bool) {
	c.awaitCalm()
	for _, i := range []int{first, 1 - first} {
		struck = c.drainHost(i, "--until-restart") || struck
		c.daemons[i].Stop(syscall.SIGTERM)
		c.daemons[i] = c.daemons[i].Start()
	}
	c.db.expect("0", `SELECT count(*) FROM drains`)
	return struck
}

func (c *troubledContest) expectDrainedShardsRanOnce() {
	c.db.expect("", `SELECT string_agg(concat_ws(' ', shard, number, ending, cause), '; ') FROM attempts WHERE shard || '/' || number = ANY ($1) AND ending <> 'done'`,
		slices.Collect(maps.Keys(c.drains)))
	c.t.Logf("drains waited for %d shards", len(c.drains))
}

func (c *troubledContest) evict(i int, sum string) {
	if err := os.Remove(filepath.Join(c.daemons[i].Config.CacheDir, "files", sum)); !errors.Is(err, os.ErrNotExist) {
		testbed.Must(c.t, err)
	}
}

// stopBucket first makes a host need it.
func (c *troubledContest) stopBucket(i int) bool {
	c.s3.Stop()
	for sum := range strings.FieldsSeq(c.db.text(`SELECT string_agg(DISTINCT archive, ' ') FROM submissions`)) {
		c.evict(i, sum)
	}
	<-time.After(2*time.Second + c.outage())
	c.s3.Start()
	return true
}

// damageSharedWeights leaves the only sound copy in the other host's cache.
func (c *troubledContest) damageSharedWeights(i int) bool {
	shared := c.s3.List("soak/shared/")
	for sum := range strings.FieldsSeq(c.db.text(`SELECT string_agg(weights, ' ' ORDER BY position) FROM mlps`)) {
		if spare, _ := os.ReadFile(filepath.Join(c.daemons[1-i].Config.CacheDir, "files", sum)); hashOf(spare) != sum || !slices.Contains(shared, sum) {
			continue
		}
		c.s3.Flip("soak/shared/" + sum)
		c.evict(i, sum)
		// A backup reads every file, so the damage is met before another fault can take the spare copy.
		c.daemons[i].Try("backup", filepath.Join(testbed.Dir(c.t), "backup"))
		testbed.Eventually(c.t, "the other host has shared the weights again", func() bool { return slices.Contains(c.s3.List("soak/shared/"), sum) })
		return true
	}
	return false
}

// damageArchive has a new submission meet the damage, and then mends it as an admin would from a copy.
func (c *troubledContest) damageArchive(int) bool {
	sum := c.db.text(`SELECT s.archive FROM submissions s JOIN gradings g ON g.submission = s.id JOIN shards h ON h.grading = g.id WHERE h.state = 'waiting' ORDER BY h.id DESC LIMIT 1`)
	if sum == "" {
		return false
	}
	c.awaitCalm()
	const met = `SELECT count(*) FROM attempts WHERE cause LIKE '%put it back in the bucket%'`
	before := c.db.text(met)
	c.s3.Flip("soak/archives/" + sum)
	defer c.s3.Flip("soak/archives/" + sum)
	c.evict(0, sum)
	c.evict(1, sum)
	c.db.await("true", `SELECT (`+met+`) > $1::int OR NOT EXISTS (SELECT FROM gradings WHERE ended_at IS NULL)`, before)
	return c.db.text(met) != before
}
