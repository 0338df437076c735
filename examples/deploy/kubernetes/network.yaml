# The roles have no certificates here, so these policies are all that keeps others from joining or from calling a worker.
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
