# For `promtool test rules`. Each alert must fire on the instance "bad", and stay quiet on "good", which is just short of it.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="bulkhead", instance="bad"}', values: 0x30 }
      - { series: 'up{job="bulkhead", instance="good"}', values: 1x28 0 0 }
      - { series: 'bulkhead_execs_total{instance="bad", status="lost"}', values: 0+2x30 }
      - { series: 'bulkhead_execs_total{instance="bad", status="completed"}', values: 0+100x30 }
      - { series: 'bulkhead_execs_total{instance="good", status="lost"}', values: 0+1x30 }
      - { series: 'bulkhead_execs_total{instance="good", status="completed"}', values: 0+100x30 }
      - { series: 'bulkhead_execs_total{instance="good", backend="quiet", status="lost"}', values: 0x25 1x4 }
      - { series: 'bulkhead_worker_restarts_total{instance="bad", cause="crashed"}', values: 0x25 3x4 }
      - { series: 'bulkhead_worker_restarts_total{instance="good", cause="crashed"}', values: 0x25 2x4 }
      - { series: 'bulkhead_worker_restarts_total{instance="good", cause="killed"}', values: 0+9x30 }
      - { series: 'bulkhead_data_free_bytes{instance="bad"}', values: 1100000000x30 }
      - { series: 'bulkhead_data_free_bytes{instance="good"}', values: 1300000000x30 }
      - { series: 'bulkhead_data_min_free_bytes{instance="bad"}', values: 134217728x30 }
      - { series: 'bulkhead_data_min_free_bytes{instance="good"}', values: 134217728x30 }
      - { series: 'bulkhead_queue_wait_seconds_bucket{instance="bad", le="10"}', values: 0+94x30 }
      - { series: 'bulkhead_queue_wait_seconds_bucket{instance="good", le="10"}', values: 0+96x30 }
      - { series: 'bulkhead_queue_wait_seconds_count{instance="bad"}', values: 0+100x30 }
      - { series: 'bulkhead_queue_wait_seconds_count{instance="good"}', values: 0+100x30 }
      - { series: 'bulkhead_refusals_total{instance="bad", code="queue_full"}', values: 0+1x30 }
      - { series: 'bulkhead_refusals_total{instance="good", code="queue_full"}', values: 0x25 500x4 }
      - { series: 'bulkhead_teardown_failures_total{instance="bad"}', values: 0x10 1x19 }
      - { series: 'bulkhead_teardown_failures_total{instance="good"}', values: 1x30 }
      - { series: 'bulkhead_egress_refused_total{instance="bad"}', values: 0+11x30 }
      - { series: 'bulkhead_egress_refused_total{instance="good"}', values: 0+9x30 }
      - { series: 'bulkhead_config_reload_failed{instance="bad"}', values: 1x30 }
      - { series: 'bulkhead_config_reload_failed{instance="good"}', values: 0x25 1x4 }
      - { series: 'bulkhead_tls_expiry_timestamp_seconds{instance="bad"}', values: 1200000x30 }
      - { series: 'bulkhead_tls_expiry_timestamp_seconds{instance="good"}', values: 1300000x30 }
    promql_expr_test:
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 30m
        exp_samples:
          - { labels: '{instance="bad"}', value: 10 }
