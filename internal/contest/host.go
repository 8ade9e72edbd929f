package contest

import "time"

// A Host is one `graderd serve`.
type Host struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Serving bool   `json:"serving"`
	Cores   int    `json:"cores"`             // 0 if it does not grade
	Trouble string `json:"trouble"`           // why it takes no work
	MLPs    string `json:"mlps"`              // "public" or "sealed" if it runs that kind only; "mixed" if both at once
	Warning string `json:"warning,omitempty"` // what an operator should know, though it takes work
	Bucket  string `json:"bucket,omitempty" doc:"its storage.url"`

	CPU    string  `json:"cpu,omitempty"`
	Memory int64   `json:"memory_bytes,omitempty" doc:"what its workers share"`
	Speed  float64 `json:"speed_index,omitempty" doc:"in its latest MLP; an idle host measures it once a minute"`
}

// A HostState is a Host as last seen.
type HostState struct {
	Host
	Alive   bool      `json:"alive"`
	SeenAt  time.Time `json:"seen_at"`
	Running int       `json:"running"` // shards
	// Draining is set from `hosts drain` until `hosts resume`.
	Draining bool `json:"draining" doc:"it finishes its shards, and takes no more"`
}

// SelfCheck is the Trouble of a host that has just had a fault. It passes within seconds.
const SelfCheck = "it is checking itself after a fault"

// Drained reports whether stopping the host loses no work.
func (h HostState) Drained() bool { return h.Draining && (h.Running == 0 || !h.Alive) }

// Status says in a few words what the host does.
func (h HostState) Status() string {
	status := "ready"
	kinds := map[string]string{"public": ", public MLPs only", "sealed": ", sealed MLPs only", "mixed": ", mixes public and sealed MLPs"}[h.MLPs]
	switch {
	case !h.Alive:
		status = "gone"
	case h.Drained():
		status = "drained"
	case h.Draining:
		status = "draining"
	case h.Trouble != "":
		status = "takes no work: " + h.Trouble
	case h.Cores == 0:
		status = "serves only"
	case !h.Serving:
		status = "grades only" + kinds
	default:
		status += kinds
	}
	if h.Warning != "" {
		status += "; " + h.Warning
	}
	return status
}
