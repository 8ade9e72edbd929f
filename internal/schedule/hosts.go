package schedule

import "slices"

// A Host is one that is alive and takes work.
type Host struct {
	Name  string
	Cores int
	MLPs  string // its grading.mlps
}

// Hosts are all of those.
type Hosts []Host

// Slots is how many shards of a width and kind the hosts can run at once. No more than that are on offer,
// so a newcomer waits for at most the running shard and one more.
func (hosts Hosts) Slots(cores int, sealed bool) (n int) {
	for _, h := range hosts {
		if sealed && h.MLPs != "public" || !sealed && h.MLPs != "sealed" {
			n += h.Cores / cores
		}
	}
	return n
}

// Shuns reports whether a host must leave a shard to the others. FailedOn names the host of each of the shard's last
// two attempts, if that ended in a fault. A host with a flaw of its own is the idle one, and would use up all retries.
func (hosts Hosts) Shuns(host string, failedOn []string, cores int, sealed bool) bool {
	others := slices.DeleteFunc(slices.Clone(hosts), func(h Host) bool { return h.Name == host })
	return slices.Equal(failedOn, []string{host, host}) && others.Slots(cores, sealed) > 0
}

// VieWithTrials reports whether such shards can run at all, and on every host that could run a trial.
func (hosts Hosts) VieWithTrials(cores int, sealed bool) bool {
	return hosts.Slots(cores, sealed) > 0 && !(sealed && slices.ContainsFunc(hosts, func(h Host) bool { return h.Cores > 0 && h.MLPs == "public" }))
}
