package queue

import (
	"golang.org/x/mod/semver"

	"graderd/internal/contest"
)

// leastServer is the first release with `sync_interval`, without which a server may lose a submission that it has acknowledged.
const leastServer = "2.10.0"

// checkServerVersion passes a version that it cannot read, such as the empty one of a connection that was just lost.
func checkServerVersion(version string) error {
	if semver.IsValid("v"+version) && semver.Compare("v"+version, "v"+leastServer) < 0 {
		return contest.Refuse("the NATS server has version %s, but graderd needs %s or later; upgrade the server", version, leastServer)
	}
	return nil
}
