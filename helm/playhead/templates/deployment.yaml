{{- $postgresql := include "playhead.postgresql" . }}
{{- if and (not $postgresql) (or (gt (int .Values.replicaCount) 1) .Values.autoscaling.enabled) }}
{{- fail "SQLite serves one replica. For more, set postgresql.url or postgresql.existingSecret." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "playhead.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    type: {{ $postgresql | empty | ternary "Recreate" "RollingUpdate" }}
  selector:
    matchLabels:
      {{- include "playhead.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "playhead.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ list .Values.config .Values.files .Values.auth .Values.postgresql | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "playhead.pod" . | nindent 6 }}
      affinity: {{ toJson .Values.affinity }}
      terminationGracePeriodSeconds: 40
      containers:
        - name: playhead
          {{- include "playhead.container" . | nindent 10 }}
          command: [playhead, serve, --config, /etc/playhead/settings.yaml]
          ports:
            - {name: http, containerPort: 4318}
            - {name: grpc, containerPort: 4317}
          envFrom: {{ toJson .Values.envFrom }}
          env:
            - {name: PLAYHEAD_HOST, value: 0.0.0.0}
            - name: PLAYHEAD_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "playhead.tokenSecret" . }}, key: token}
            - name: PLAYHEAD_DB
              {{- if $postgresql }}
              valueFrom:
                secretKeyRef: {name: {{ .Values.postgresql.existingSecret | default (include "playhead.name" .) }}, key: url}
              {{- else }}
              value: /data/playhead.db
              {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: PLAYHEAD_TLS_CERT, value: /tls/tls.crt}
            - {name: PLAYHEAD_TLS_KEY, value: /tls/tls.key}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            {{- include "playhead.probe" (list . "/healthz") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            {{- include "playhead.probe" (list . "/healthz") | nindent 12 }}
            failureThreshold: 6
          readinessProbe:
            {{- include "playhead.probe" (list . "/readyz") | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/playhead}
            - {name: tmp, mountPath: /tmp}
            {{- if not $postgresql }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /tls}
            {{- end }}
      volumes:
        - name: settings
          secret: {secretName: {{ include "playhead.name" . }}-settings}
        - {name: tmp, emptyDir: {}}
        {{- if not $postgresql }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default (include "playhead.name" .) }}}
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: {secretName: {{ . }}}
        {{- end }}
