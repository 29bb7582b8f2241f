# A long-running agent for `url:` experiments. It can reach nothing but the proxy, which has a pod of its own because
# a NetworkPolicy can't tell containers apart. Forward both Services' ports to where `playhead run` runs.
# The Secret `replay-proxy` holds `token` and `OPENAI_API_KEY`.
apiVersion: apps/v1
kind: Deployment
metadata: {name: replay-proxy}
spec:
  selector: {matchLabels: {app: replay-proxy}}
  template:
    metadata: {labels: {app: replay-proxy}}
    spec:
      enableServiceLinks: false
      containers:
        - name: proxy
          image: playhead:0.1.0
          command: [playhead, proxy, --host, 0.0.0.0]
          env:
            - {name: PLAYHEAD_PROXY_TOKEN, valueFrom: {secretKeyRef: {name: replay-proxy, key: token}}}
            - {name: OPENAI_API_KEY, valueFrom: {secretKeyRef: {name: replay-proxy, key: OPENAI_API_KEY}}}
          readinessProbe: {tcpSocket: {port: 4319}}
---
apiVersion: v1
kind: Service
metadata: {name: replay-proxy}
spec:
  selector: {app: replay-proxy}
  ports: [{port: 4319}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: replay-agent}
spec:
  selector: {matchLabels: {app: replay-agent}}
  template:
    metadata: {labels: {app: replay-agent}}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: agent
          image: my-agent:latest
          env:
            # Kubernetes sets REPLAY_PROXY_SERVICE_HOST, so no DNS is needed.
            - {name: OPENAI_BASE_URL, value: "http://$(REPLAY_PROXY_SERVICE_HOST):4319/v1"}
            - {name: OPENAI_API_KEY, valueFrom: {secretKeyRef: {name: replay-proxy, key: token}}}
---
apiVersion: v1
kind: Service
metadata: {name: replay-agent}
spec:
  selector: {app: replay-agent}
  ports: [{port: 8000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: replay-agent}
spec:
  podSelector: {matchLabels: {app: replay-agent}}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app: replay-proxy}}}]
      ports: [{port: 4319}]
