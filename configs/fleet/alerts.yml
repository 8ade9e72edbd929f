# Prometheus rules for hosts that are scraped under the job "graderd". docs/fleet.md says what to do about each.
groups:
  - name: graderd
    rules:
      - alert: GraderdNotServing
        expr: absent(graderd_gradings)
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No host serves, or none can read the database."}
      - alert: GraderdNoHosts
        expr: max(graderd_live_hosts) == 0 and max(graderd_backlog_slot_seconds) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Work is waiting, and no host takes any."}
      - alert: GraderdParked
        expr: max(graderd_gradings{state="parked"}) > 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Parked gradings: {{ $value }}."}
      - alert: GraderdSlow
        expr: max(graderd_oldest_waiting_seconds) > max(graderd_promised_wait_seconds)
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A submission has waited longer than was promised."}
      - alert: GraderdTooFewHosts
        expr: max(graderd_hosts_wanted) > max(graderd_live_hosts)
        for: 20m
        labels: {severity: warning}
        annotations: {summary: "The backlog needs {{ $value }} hosts."}
      - alert: GraderdHostNotReady
        expr: graderd_ready == 0 or up{job="graderd"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not do its jobs."}
      - alert: GraderdHostWarning
        expr: graderd_warning == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has a warning."}
      - alert: GraderdFaults
        expr: increase(graderd_attempts_total{ending="fault"}[15m]) > 5
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps failing shards."}
      - alert: GraderdEventsStuck
        expr: max by (to) (min_over_time(graderd_unsent_events[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Events do not reach {{ $labels.to }}."}
