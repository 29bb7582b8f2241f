apiVersion: v2
name: playhead
description: Receives AI agents' OpenTelemetry spans, and keeps them ready for replay.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
