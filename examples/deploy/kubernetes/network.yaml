# Certificates keep others from joining, or from calling a worker. These also keep them from the metrics and the admin API.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: roles-only
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tappet}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tappet}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: callers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: gateway}
  ingress:
    - ports: [{port: 8080}]
