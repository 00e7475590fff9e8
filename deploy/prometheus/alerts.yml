# Alerts for `bulkhead serve`, scraped as the job "bulkhead" with a token that has metrics = true.
# docs/operations.md says how each threshold was derived, and which settings move it.
groups:
  - name: bulkhead
    rules:
      - alert: BulkheadDown
        expr: up{job="bulkhead"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: The server does not answer, or does not take the scraper's token.

      - alert: BulkheadExecsLost
        expr: |
          sum by (instance, backend) (increase(bulkhead_execs_total{status="lost"}[15m])) > 2
          and
          sum by (instance, backend) (increase(bulkhead_execs_total{status="lost"}[15m]))
            > 0.0144 * sum by (instance, backend) (increase(bulkhead_execs_total[15m]))
        labels: { severity: page }
        annotations:
          summary: Workers die or break the protocol in the middle of execs. The log has their last words.

      - alert: BulkheadWorkersCrashing
        expr: increase(bulkhead_worker_restarts_total{cause="crashed"}[10m]) > 2.5
        labels: { severity: page }
        annotations:
          summary: A backend's workers fail to start, or die while idle. Run bulkhead doctor.

      - alert: BulkheadDiskNearlyFull
        expr: bulkhead_data_free_bytes - bulkhead_data_min_free_bytes < 1073741824
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Execs no longer get their whole disk budget. Delete workspaces, or add space.

      - alert: BulkheadQueueSlow
        expr: |
          sum by (instance, backend) (rate(bulkhead_queue_wait_seconds_bucket{le="10"}[10m]))
            < 0.95 * sum by (instance, backend) (rate(bulkhead_queue_wait_seconds_count[10m]))
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Execs wait long to start. Raise the pool's max, max_memory or the token's max_workers.

      - alert: BulkheadQueueFull
        expr: increase(bulkhead_refusals_total{code="queue_full"}[5m]) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A token keeps sending more than can wait.

      - alert: BulkheadTeardownFailed
        expr: increase(bulkhead_teardown_failures_total[1h]) > 0
        labels: { severity: ticket }
        annotations:
          summary: Something of an exec may be left behind. Its record's teardown_error says what.

      - alert: BulkheadEgressRefused
        expr: increase(bulkhead_egress_refused_total[10m]) > 100
        labels: { severity: ticket }
        annotations:
          summary: Guests keep asking for hosts that they may not reach. The records name them.

      - alert: BulkheadReloadFailed
        expr: bulkhead_config_reload_failed == 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The config on disk is not the one in force, and the next start will fail on it.

      - alert: BulkheadCertificateExpiring
        expr: bulkhead_tls_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: ticket }
        annotations:
          summary: Renew the certificate, and send SIGHUP.
