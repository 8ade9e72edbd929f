package schedule

// A Demand is the most urgent work of one kind that waits for a host.
type Demand int

// The demands, from the least urgent.
const (
	Nothing Demand = iota
	Rescores
	Live
	Trials
)

// A Backlog is the Demand for each kind of shard, by whether it is sealed.
type Backlog map[bool]Demand
