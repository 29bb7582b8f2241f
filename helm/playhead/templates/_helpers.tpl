{{- define "playhead.name" -}}
{{- ternary .Release.Name (printf "%s-playhead" .Release.Name) (contains "playhead" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "playhead.selector" -}}
app.kubernetes.io/name: playhead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: server
{{- end }}

{{- define "playhead.metadata" -}}
name: {{ include "playhead.name" . }}
labels:
  {{- include "playhead.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "playhead.postgresql" -}}
{{- if or .Values.postgresql.url .Values.postgresql.existingSecret }}true{{ end -}}
{{- end }}

{{- define "playhead.tokenSecret" -}}
{{- .Values.auth.existingSecret | default (include "playhead.name" .) -}}
{{- end }}

{{- define "playhead.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false  # they would set variables that start with PLAYHEAD_
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "playhead.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "playhead.probe" -}}
httpGet: {path: {{ index . 1 }}, port: http, scheme: {{ (index . 0).Values.tls.secretName | empty | ternary "HTTP" "HTTPS" }}}
timeoutSeconds: 5
{{- end }}
