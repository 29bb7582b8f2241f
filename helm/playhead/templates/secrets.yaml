{{- $stored := (lookup "v1" "Secret" .Release.Namespace (include "playhead.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "playhead.metadata" . | nindent 2 }}
data:
  {{- if not .Values.auth.existingSecret }}
  token: {{ .Values.auth.token | b64enc | default $stored.token | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
  {{- with .Values.postgresql.url }}
  url: {{ b64enc . | quote }}
  {{- end }}
---
# A Secret, since the settings may hold a backend's key.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "playhead.name" . }}-settings
data:
  settings.yaml: {{ toYaml .Values.config | b64enc | quote }}
  {{- range $name, $text := .Values.files }}
  {{ quote $name }}: {{ b64enc $text | quote }}
  {{- end }}
