image:
  repository: playhead  # build it from deploy/Dockerfile, and push it where the cluster can pull it
  tag: ""  # by default the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# With neither of these, the store is SQLite on a volume, and there is one replica.
postgresql:
  url: ""
  existingSecret: ""  # one with the key `url`

replicaCount: 1
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  cpuPercent: 70

persistence:
  size: 10Gi
  storageClass: ""
  existingClaim: ""

# With neither of these, a token is generated once, and kept through upgrades.
auth:
  token: ""
  existingSecret: ""  # one with the key `token`

tls:
  secretName: ""  # a kubernetes.io/tls Secret, for both ports

# The server's settings file: forward, online, mask, retention_days and the rest.
config: {}
# Files beside it, by name, such as the evaluators of online rules.
files: {}
# For model keys, which the playground, judges and replay pods use.
env: []
envFrom: []

service:
  type: ClusterIP
  httpPort: 4318
  grpcPort: 4317

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  annotations: {}

serviceMonitor:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 250m, memory: 384Mi}
  limits: {memory: 1536Mi}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
