# Needs Kubernetes 1.28 or later, and: kubectl create secret generic stream-miner --from-literal=token=...
apiVersion: v1
kind: ConfigMap
metadata: {name: stream-miner}
data:
  stream-miner.toml: |
    brokers = "kafka:9092"
    window = "28d"
    # Keep it equal to `replicas`. Above 1, each replica gives only its groups.
    shard_count = 1
---
apiVersion: v1
kind: Service
metadata: {name: stream-miner}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: stream-miner}
  ports: [{name: http, port: 9464}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stream-miner}
spec:
  serviceName: stream-miner
  replicas: 1
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: stream-miner}}
  template:
    metadata:
      labels: {app: stream-miner}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stream-miner
          image: stream-miner:0.1.0
          args: [run, --config, /etc/stream-miner/stream-miner.toml]
          env:
            - name: STREAM_MINER_SHARD_INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
            - name: STREAM_MINER_TOKEN
              valueFrom: {secretKeyRef: {name: stream-miner, key: token}}
          ports: [{name: http, containerPort: 9464}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/stream-miner}
            - {name: config, mountPath: /etc/stream-miner, readOnly: true}
      volumes:
        - {name: config, configMap: {name: stream-miner}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
