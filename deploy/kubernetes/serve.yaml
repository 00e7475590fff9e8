# `bulkhead serve` with its data on a volume. Apply sandboxes.yaml first, and make the two secrets:
#
#   kubectl -n bulkhead create secret generic bulkhead-token --from-literal token="$(openssl rand -hex 32)"
#   kubectl -n bulkhead create secret tls bulkhead-tls --cert tls.crt --key tls.key
#
# Then name your own two images below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: bulkhead
  namespace: bulkhead
data:
  config.hcl: |
    server {
      tls_cert = "/etc/bulkhead-tls/tls.crt"
      tls_key  = "/etc/bulkhead-tls/tls.key"
      hosts    = ["bulkhead-0.bulkhead.bulkhead.svc"] # One name for each replica.
      # The sum of the running execs' memory limits. Pods take theirs from the nodes, not from this host.
      max_memory = "256GiB"
    }

    token "default" {
      secret     = env("BULKHEAD_SERVER_TOKEN")
      workspaces = ["*"]
    }

    plugin "kubernetes" {
      command = ["/usr/local/bin/bulkhead-kubernetes"]
    }

    backend "pods" {
      plugin        = "kubernetes"
      default       = true
      pass_env      = ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"]
      start_timeout = "5m"
      pool {
        max  = 64
        warm = 2
      }
      config {
        namespace = "bulkhead-sandboxes"
        image     = "debian:12"
        warm_pods = true
      }
    }
---
# It has no address of its own: each replica has its own workspaces, so callers name the one that they want.
apiVersion: v1
kind: Service
metadata:
  name: bulkhead
  namespace: bulkhead
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: bulkhead
  ports:
    - name: https
      port: 7171
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bulkhead
  namespace: bulkhead
spec:
  replicas: 1
  serviceName: bulkhead
  selector:
    matchLabels:
      app.kubernetes.io/name: bulkhead
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bulkhead
    spec:
      serviceAccountName: bulkhead
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45 # Past the server's drain_timeout.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch # Or each start would change the mode of every workspace's files.
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: bulkhead
          image: bulkhead:latest
          imagePullPolicy: IfNotPresent
          command: [bulkhead, --config, /etc/bulkhead/config.hcl, --data, /data/bulkhead, serve, --listen, ":7171"]
          env:
            - name: BULKHEAD_SERVER_TOKEN
              valueFrom:
                secretKeyRef: {name: bulkhead-token, key: token}
          ports:
            - name: https
              containerPort: 7171
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/bulkhead, readOnly: true}
            - {name: tls, mountPath: /etc/bulkhead-tls, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: config
          configMap: {name: bulkhead}
        - name: tls
          secret: {secretName: bulkhead-tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
