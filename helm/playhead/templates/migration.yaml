{{- if include "playhead.postgresql" . }}
{{- $name := printf "%s-migrate" (include "playhead.name" .) }}
{{- with .Values.postgresql.url }}
# Hooks run before the release's own Secret exists.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  url: {{ b64enc . | quote }}
---
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    spec:
      {{- include "playhead.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          {{- include "playhead.container" . | nindent 10 }}
          command: [playhead, migrate]
          env:
            - name: PLAYHEAD_DB
              valueFrom:
                secretKeyRef: {name: {{ .Values.postgresql.existingSecret | default $name }}, key: url}
{{- end }}
