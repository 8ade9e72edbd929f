package daemon

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/store"
)

const probeTimeout = 3 * time.Second

// The values of the counters' labels.
var (
	messageOutcomes = []string{
		"accepted", "invalid_message", "unknown_round", "round_closed", "id_conflict", "quota_exceeded", "archive_too_large", contest.ArchiveUnavailable,
	}
	attemptEndings = []contest.Ending{contest.AttemptDone, contest.AttemptFault, contest.AttemptHandedBack, contest.AttemptLost}
)

type metrics struct {
	registry         *prometheus.Registry
	messages, shards *prometheus.CounterVec
	slotSeconds      prometheus.Counter
}

func newMetrics(d *Daemon) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if d.Config.Serving.Enabled {
		registry.MustRegister(queueCollector{d.Store, d.Config.Serving.PromisedWait})
	}
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "graderd_ready", Help: "1 if this host does its jobs."}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		if d.Ready(ctx) != nil {
			return 0
		}
		return 1
	})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "graderd_warning", Help: "1 if `graderd hosts` has a warning for this host."}, func() float64 {
		if d.describe().Warning == "" {
			return 0
		}
		return 1
	})
	m := &metrics{
		registry: registry,
		messages: add.NewCounterVec(prometheus.CounterOpts{
			Name: "graderd_messages_total", Help: "Submissions' messages that this host accepted, or rejected for a reason.",
		}, []string{"outcome"}),
		shards: add.NewCounterVec(prometheus.CounterOpts{
			Name: "graderd_attempts_total", Help: "This host's attempts at shards, by how they ended.",
		}, []string{"ending"}),
		slotSeconds: add.NewCounter(prometheus.CounterOpts{Name: "graderd_slot_seconds_total", Help: "Time that those attempts took."}),
	}
	// A counter that first appears at 1 shows no increase, and so an alert would miss the first fault.
	for _, outcome := range messageOutcomes {
		m.messages.WithLabelValues(outcome)
	}
	for _, ending := range attemptEndings {
		m.shards.WithLabelValues(string(ending))
	}
	return m
}

func (m *metrics) countMessage(outcome string) { m.messages.WithLabelValues(outcome).Inc() }

func (m *metrics) countAttempt(ending contest.Ending, took time.Duration) {
	m.shards.WithLabelValues(string(ending)).Inc()
	m.slotSeconds.Add(took.Seconds())
}

// queueCollector reads the whole contest's figures at each scrape.
type queueCollector struct {
	store    *store.Store
	promised float64
}

var (
	gradingsMetric = prometheus.NewDesc("graderd_gradings", "Unfinished gradings.", []string{"state"}, nil)
	oldestMetric   = prometheus.NewDesc("graderd_oldest_waiting_seconds", "Age of the oldest live submission that is queued or running.", nil, nil)
	unsentMetric   = prometheus.NewDesc("graderd_unsent_events", "Events that have not gone out yet.", []string{"to"}, nil)
	backlogMetric  = prometheus.NewDesc("graderd_backlog_slot_seconds", "Estimate of the unfinished work, in seconds of one core.", nil, nil)
	freeMetric     = prometheus.NewDesc("graderd_free_slots", "Idle cores of the hosts that take work.", nil, nil)
	liveMetric     = prometheus.NewDesc("graderd_live_hosts", "Hosts that take work.", nil, nil)
	wantedMetric   = prometheus.NewDesc("graderd_hosts_wanted", "Hosts that would do the backlog within the promised wait.", nil, nil)
	promisedMetric = prometheus.NewDesc("graderd_promised_wait_seconds", "The setting serving.promised_wait_s.", nil, nil)
)

func (queueCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{gradingsMetric, oldestMetric, unsentMetric, backlogMetric, freeMetric, liveMetric, wantedMetric, promisedMetric} {
		out <- desc
	}
}

func (c queueCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	load, err := c.store.Load(ctx)
	if err != nil {
		return // graderd_ready says so, and the host's own figures must still be served
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(gradingsMetric, float64(load.QueuedGradings), string(contest.Queued))
	gauge(gradingsMetric, float64(load.RunningGradings), string(contest.Running))
	gauge(gradingsMetric, float64(load.ParkedGradings), string(contest.Parked))
	gauge(oldestMetric, load.OldestWaiting)
	gauge(unsentMetric, float64(load.Unpublished), "nats")
	gauge(unsentMetric, float64(load.Unreported), "aicrowd")
	gauge(promisedMetric, c.promised)
	fleet, err := shards.MeasureFleet(ctx, c.store, c.promised)
	if err != nil {
		return // a zero would have an autoscaler stop the fleet
	}
	gauge(backlogMetric, fleet.Seconds)
	gauge(freeMetric, float64(fleet.FreeSlots))
	gauge(liveMetric, float64(fleet.LiveHosts))
	gauge(wantedMetric, float64(fleet.HostsWanted))
}

// Monitor serves /metrics, /healthz and /readyz. It is not for participants:
// the moments at which its counters move would tell how long sealed shards take.
func (d *Daemon) Monitor() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(d.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := d.Ready(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
