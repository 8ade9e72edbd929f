rule_files: [../../configs/fleet/alerts.yml]
evaluation_interval: 1m
tests:
  - name: the pages go down
    interval: 1m
    input_series:
      - {series: 'graderd_gradings{state="parked"}', values: '0+0x9 stale'}
    alert_rule_test:
      - eval_time: 9m
        alertname: GraderdNotServing
      - eval_time: 9m
        alertname: GraderdParked
      - eval_time: 13m
        alertname: GraderdNotServing
        exp_alerts: [{exp_labels: {severity: page}, exp_annotations: {summary: "No host serves, or none can read the database."}}]
  - name: work comes to a fleet of none
    interval: 1m
    input_series:
      - {series: 'graderd_live_hosts', values: '0+0x40'}
      - {series: 'graderd_backlog_slot_seconds', values: '0+0x9 500+0x30'}
      - {series: 'graderd_hosts_wanted', values: '0+0x9 2+0x30'}
    alert_rule_test:
      - eval_time: 9m
        alertname: GraderdNoHosts
      - eval_time: 16m
        alertname: GraderdNoHosts
        exp_alerts: [{exp_labels: {severity: page}, exp_annotations: {summary: "Work is waiting, and no host takes any."}}]
      - eval_time: 25m
        alertname: GraderdTooFewHosts
      - eval_time: 31m
        alertname: GraderdTooFewHosts
        exp_alerts: [{exp_labels: {severity: warning}, exp_annotations: {summary: "The backlog needs 2 hosts."}}]
  - name: two serving hosts see the same parked grading
    interval: 1m
    input_series:
      - {series: 'graderd_gradings{state="parked",instance="a"}', values: '1+0x5'}
      - {series: 'graderd_gradings{state="parked",instance="b"}', values: '1+0x5'}
    alert_rule_test:
      - eval_time: 3m
        alertname: GraderdParked
        exp_alerts: [{exp_labels: {severity: page}, exp_annotations: {summary: "Parked gradings: 1."}}]
  - name: a submission waits ever longer
    interval: 1m
    input_series:
      - {series: 'graderd_oldest_waiting_seconds', values: '0+60x30'}
      - {series: 'graderd_promised_wait_seconds', values: '600+0x30'}
    alert_rule_test:
      - eval_time: 12m
        alertname: GraderdSlow
      - eval_time: 17m
        alertname: GraderdSlow
        exp_alerts: [{exp_labels: {severity: page}, exp_annotations: {summary: "A submission has waited longer than was promised."}}]
  - name: a host checks itself, and later breaks
    interval: 1m
    input_series:
      - {series: 'graderd_ready{job="graderd",instance="a"}', values: '1 0 1+0x7 0+0x10'}
      - {series: 'graderd_warning{job="graderd",instance="a"}', values: '0+0x9 1+0x10'}
      - {series: 'graderd_attempts_total{ending="fault",instance="a"}', values: '0 1+0x8 2+2x10'}
    alert_rule_test:
      - eval_time: 8m
        alertname: GraderdHostNotReady
      - eval_time: 8m
        alertname: GraderdHostWarning
      - eval_time: 8m
        alertname: GraderdFaults
      - eval_time: 16m
        alertname: GraderdHostNotReady
        exp_alerts: [{exp_labels: {severity: warning, job: graderd, instance: a}, exp_annotations: {summary: "a does not do its jobs."}}]
      - eval_time: 16m
        alertname: GraderdHostWarning
        exp_alerts: [{exp_labels: {severity: warning, job: graderd, instance: a}, exp_annotations: {summary: "a has a warning."}}]
      - eval_time: 16m
        alertname: GraderdFaults
        exp_alerts: [{exp_labels: {severity: warning, ending: fault, instance: a}, exp_annotations: {summary: "a keeps failing shards."}}]
  - name: a host is gone
    interval: 1m
    input_series:
      - {series: 'up{job="graderd",instance="a"}', values: '0+0x10'}
      - {series: 'up{job="other",instance="b"}', values: '0+0x10'}
    alert_rule_test:
      - eval_time: 6m
        alertname: GraderdHostNotReady
        exp_alerts: [{exp_labels: {severity: warning, job: graderd, instance: a}, exp_annotations: {summary: "a does not do its jobs."}}]
  - name: AIcrowd is down, and NATS is only busy
    interval: 1m
    input_series:
      - {series: 'graderd_unsent_events{to="aicrowd"}', values: '1+1x15'}
      - {series: 'graderd_unsent_events{to="nats"}', values: '3 0 2 0 4 0 1 0 2 0 3 0 1 0 2'}
    alert_rule_test:
      - eval_time: 12m
        alertname: GraderdEventsStuck
        exp_alerts: [{exp_labels: {severity: warning, to: aicrowd}, exp_annotations: {summary: "Events do not reach aicrowd."}}]
