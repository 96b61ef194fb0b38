# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: evenkeel_phase{instance="stalled", phase="balancing"}
        values: 1x90
      - series: evenkeel_moves_total{instance="stalled"}
        values: 0+5x10 50x80
      - series: evenkeel_phase{instance="busy", phase="balancing"}
        values: 1x90
      - series: evenkeel_moves_total{instance="busy"}
        values: 0+5x90
      - series: evenkeel_cluster_reachable{instance="cut-off"}
        values: 1x60 0x30
      - series: evenkeel_cluster_reachable{instance="failing-over"}
        values: 1x83 0x2 1x4
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 85m
        exp_samples:
          - labels: '{alertname="EvenkeelMakesNoProgress", instance="stalled"}'
            value: 1
          - labels: '{alertname="EvenkeelClusterUnreachable", instance="cut-off"}'
            value: 1
