# Prometheus alert rules for `evenkeel serve`. They assume a scrape job named evenkeel.
groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelDown
        expr: up{job="evenkeel"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "evenkeel at {{ $labels.instance }} does not answer"
          description: "This instance balances nothing. See its log."

      - alert: EvenkeelClusterUnreachable
        expr: evenkeel_cluster_reachable == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "evenkeel at {{ $labels.instance }} cannot read its cluster"
          description: "It keeps trying. Its page gives the cause."

      - alert: EvenkeelViewIsStale
        expr: time() - evenkeel_last_look_timestamp_seconds > 6 * 3600 and evenkeel_cluster_reachable == 1
        labels:
          severity: warning
        annotations:
          summary: "evenkeel at {{ $labels.instance }} has not seen its cluster for 6 hours"
          description: "Unless its interval is that long, a call hangs. Restart it."

      - alert: EvenkeelMakesNoProgress
        expr: evenkeel_phase{phase="balancing"} == 1 unless ignoring (phase) increase(evenkeel_moves_total[30m]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "A run at {{ $labels.instance }} moves no blocks"
          description: "Its page lists the refusals by cause."

      - alert: EvenkeelWorkIsUndone
        expr: evenkeel_warning{kind="undone"} == 1
        labels:
          severity: warning
        annotations:
          summary: "Another balancer seems to undo the work of {{ $labels.instance }}"
          description: "Look for `hdfs balancer` in cron and in the cluster manager."

      - alert: EvenkeelWarning
        expr: evenkeel_warning{kind!="undone"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "evenkeel at {{ $labels.instance }} warns: {{ $labels.kind }}"
          description: "Its page and its log give the cause."

      - alert: EvenkeelWaitsForSomeone
        expr: evenkeel_phase{phase=~"paused|awaiting_approval"} == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "evenkeel at {{ $labels.instance }} has been {{ $labels.phase }} for a day"
          description: "No block moves until someone resumes it or approves the plan."

      - alert: EvenkeelStaysOutOfBalance
        expr: evenkeel_phase{phase="balanced"} == 0 and ignoring (phase) evenkeel_nodes_outside_band > 0
        for: 7d
        labels:
          severity: info
        annotations:
          summary: "The cluster of {{ $labels.instance }} has been out of balance for a week"
          description: "Its page gives each node's reason. The windows or the limits may be too tight."
