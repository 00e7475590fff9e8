# Where guests run, and the least that the plugin must be allowed there. Keep nothing else in this namespace: whoever
# may create pods in it can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: bulkhead-sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: bulkhead
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bulkhead
  namespace: bulkhead
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bulkhead
  namespace: bulkhead-sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, list, watch]
  # The one stream to each pod's agent.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create]
  # Only an event tells why a node can't set a pod up.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bulkhead
  namespace: bulkhead-sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bulkhead
subjects:
  - kind: ServiceAccount
    name: bulkhead
    namespace: bulkhead
---
# A second wall behind the agent's filter. The stream comes through the kubelet, so a pod needs no traffic at all.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: no-traffic
  namespace: bulkhead-sandboxes
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
